const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));

form.querySelector("button")?.addEventListener("click", () => form.file.click());
form.addEventListener("change", () => form.submit());
