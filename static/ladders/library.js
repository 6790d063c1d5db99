import { on } from "../studio/dom.js";

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));

on("click", "#upload button", () => form.file.click());
on("change", "#upload", () => form.submit());
