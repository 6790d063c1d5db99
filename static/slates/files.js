// The open slate file: its tokens counted as it is typed, Ctrl+S, and a warning before unsaved text is left behind.

const CHARACTERS_PER_TOKEN = 4;

const form = document.getElementById("file");
if (form instanceof HTMLFormElement) watch(form);

/** @param {HTMLFormElement} form */
function watch(form) {
  const content = /** @type {HTMLTextAreaElement} */ (form.elements.namedItem("content"));
  const typed = () => JSON.stringify([...new FormData(form).values()]);
  // A form that has come back refused holds nothing that is saved.
  const saved = form.hasAttribute("data-unsaved") ? null : typed();
  let saving = false;

  countTokens(content.value);
  content.addEventListener("input", () => countTokens(content.value));
  form.addEventListener("submit", () => {
    saving = true;
  });
  addEventListener("beforeunload", (event) => saving || typed() === saved || event.preventDefault());
  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
    event.preventDefault();
    form.requestSubmit();
  });
}

/** @param {string} text */
function countTokens(text) {
  const meter = /** @type {HTMLElement} */ (document.getElementById("tokens"));
  const tokens = Math.ceil([...text].length / CHARACTERS_PER_TOKEN);
  meter.querySelector("b")?.replaceChildren(`${tokens}`);
  meter.querySelector("progress")?.setAttribute("value", `${tokens}`);
  meter.classList.toggle("error", tokens > Number(meter.dataset.limit || Infinity));
}
