const AFTER_CHARACTERS = 250_000;
const AFTER_MS = 1000;

/**
 * Acknowledges the frames of a run's socket, many at a time: each answer costs the server as much as a frame does.
 * Call the result for each frame that has been handled, with the length of its text.
 * @param {WebSocket} socket
 * @returns {(events: {seq: number, type: string}[], characters: number) => void}
 */
export function acknowledger(socket) {
  let seq = 0;
  let unacknowledged = 0;
  let timer = 0;

  function send() {
    clearTimeout(timer);
    timer = unacknowledged = 0;
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ack: seq }));
  }

  return (events, characters) => {
    const last = events.at(-1);
    if (!last) return;
    seq = last.seq;
    unacknowledged += characters;
    if (unacknowledged > AFTER_CHARACTERS || last.type === "pipeline_complete") send();
    else timer ||= setTimeout(send, AFTER_MS);
  };
}
