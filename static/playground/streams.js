import { acknowledger } from "../studio/acknowledge.js";
import { openSocket } from "../studio/urls.js";

/** The text of the samples that are being written. Each is a run, and all else about it comes from the poll. */

/** @import { RunEvent } from "../runs/log/events.js" */

/** @typedef {{text: string, seq: number, socket: WebSocket | null, ended: boolean}} Stream */

const MAX_SOCKETS = 24;

export class Streams {
  /** @type {Map<string, Stream>} */
  #streams = new Map();

  /** @param {() => void} onText */
  constructor(onText) {
    this.onText = onText;
  }

  /** @param {string | null} runId */
  textOf(runId) {
    return this.#streams.get(runId ?? "")?.text ?? "";
  }

  /** Follows these runs and no others. A lost socket goes on from its last event. @param {string[]} runIds */
  follow(runIds) {
    for (const [id, { socket }] of this.#streams) {
      if (runIds.includes(id)) continue;
      // A browser logs an error for a socket that is closed before it has opened.
      if (socket?.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
      else socket?.close();
      this.#streams.delete(id);
    }
    for (const id of runIds.slice(0, MAX_SOCKETS)) {
      const stream = this.#streams.get(id) ?? { text: "", seq: 0, socket: null, ended: false };
      this.#streams.set(id, stream);
      if (!stream.socket && !stream.ended) this.#connect(id, stream);
    }
  }

  /** @param {string} id @param {Stream} stream */
  #connect(id, stream) {
    const socket = openSocket(`/ws/runs/${id}?after=${stream.seq}`);
    const acknowledge = acknowledger(socket);
    stream.socket = socket;
    socket.onmessage = ({ data }) => {
      /** @type {{events: RunEvent[]}} */
      const { events } = JSON.parse(data);
      for (const event of events) {
        stream.seq = event.seq;
        if (event.type === "node_start") stream.text = "";
        else if (event.type === "token" && event.data.channel === "output") stream.text += event.data.text;
      }
      acknowledge(events, data.length);
      this.onText();
    };
    socket.onclose = ({ code }) => Object.assign(stream, { socket: null, ended: code === 1000 });
  }
}
