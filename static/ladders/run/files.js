// Files as the value of an input, by the rules of `--set KEY=@FILE` in studio/runs/terminal/inputs.py.

const MAX_INPUT_BYTES = 2 * 1024 * 1024;

/** What was typed or chosen cannot be used. The message can be shown to the user. */
export class InputError extends Error {}

/**
 * What the chosen files put in an input's box: a file's text, or a list as JSON.
 * @param {File[]} chosen
 * @param {import("./inputs.js").FormInput["control"]} control
 */
export async function textFromFiles(chosen, control) {
  const isFolder = chosen.some((file) => file.webkitRelativePath);
  const files = isFolder ? filesOfFolder(chosen) : chosen;
  if (files.reduce((size, file) => size + file.size, 0) > MAX_INPUT_BYTES) {
    const subject = files.length === 1 ? `${files[0].name} is` : `These ${files.length} files are`;
    throw new InputError(`${subject} too large. A run’s input may be at most 2 MB.`);
  }
  const isList = control === "texts" || control === "documents";
  if (!isList || (!isFolder && files.length === 1 && /\.json$/i.test(files[0].name))) return read(files[0]);
  const items = [];
  for (const file of files.toSorted(byName)) {
    const text = await read(file);
    items.push(JSON.stringify(control === "texts" ? text : { name: file.name, text }));
  }
  return `[\n  ${items.join(",\n  ")}\n]`;
}

/** Hidden files, such as .DS_Store, are skipped. @param {File[]} files */
function filesOfFolder(files) {
  const shown = files.filter((file) => !file.webkitRelativePath.split("/")[1].startsWith("."));
  const nested = shown.map((file) => file.webkitRelativePath.split("/")).find((parts) => parts.length > 2);
  if (nested) throw new InputError(`${nested[1]} is not a file. Choose a folder that holds only text files.`);
  if (!shown.length) throw new InputError("That folder holds only hidden files.");
  return shown;
}

/** @param {File} first @param {File} second */
const byName = (first, second) => Number(first.name > second.name) - Number(first.name < second.name);

/** @param {File} file */
async function read(file) {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new InputError(`${file.name} cannot be read. Choose it again.`);
  });
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes); // It drops a byte order mark.
  } catch {
    throw new InputError(`${file.name} is not text in UTF-8. Save it as UTF-8 and try again.`);
  }
  if (text.includes("\0")) throw new InputError(`${file.name} is not text: it holds a NUL character (U+0000).`);
  return text.replaceAll("\r\n", "\n");
}
