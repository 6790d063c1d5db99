// <form data-upload> with a hidden file input: its button picks a file, which is sent at once.

import { on } from "../studio/dom.js";

on("click", "[data-upload] button", (button) => {
  const file = button.closest("form")?.file;
  file.value = ""; // Or choosing the same file again would be no change.
  file.click();
});
on("change", "[data-upload]", (form) => /** @type {HTMLFormElement} */ (form).requestSubmit());
