/**
 * Views are functions from the run to a description of elements, and `draw` changes only what differs from the last
 * description. So focus, carets, selections and scroll positions outlive every frame. A string is always text.
 */

/** @typedef {{tag: string, props: Props, children: Child[]}} Markup */
/** @typedef {Markup | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {string | number | boolean | null | undefined} Attribute */
/** @typedef {Event & {currentTarget: HTMLInputElement}} FieldEvent */
/**
 * Attributes, and also: `key`, which names an element among its siblings; `onclick` and the like; PROPERTIES,
 * written only when they change; and `style`, set through the CSSOM as the Content-Security-Policy demands.
 * @typedef {{onclick?: (event: MouseEvent) => unknown, oninput?: (event: FieldEvent) => unknown,
 *   onchange?: (event: FieldEvent) => unknown, onsubmit?: (event: SubmitEvent) => unknown,
 *   onkeydown?: (event: KeyboardEvent) => unknown, style?: Record<string, string>,
 *   [name: string]: Attribute | Record<string, string> | ((event: never) => unknown)}} Props
 */
/** @typedef {{node: HTMLElement | Text, markup: Markup | string}} Drawn */

const PROPERTIES = new Set(["value", "checked", "innerHTML"]);

/** @type {WeakMap<Element, Map<string, Drawn>>} */
const drawnIn = new WeakMap();

/** @type {(tag: string, props?: Props, ...children: Child[]) => Markup} */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/** @param {Element} parent @param {Child} content */
export function draw(parent, content) {
  if (!drawnIn.has(parent)) parent.replaceChildren();
  const before = drawnIn.get(parent) ?? new Map();
  const wanted = new Map(named(content, ""));
  for (const [name, { node }] of before) if (!wanted.has(name)) node.remove();

  /** @type {Map<string, Drawn>} */
  const after = new Map();
  let next = parent.firstChild;
  for (const [name, markup] of wanted) {
    const node = typeof markup === "string" ? text(before.get(name), markup) : element(before.get(name), markup);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    after.set(name, { node, markup });
  }
  drawnIn.set(parent, after);
}

/**
 * A child with no key is named by its place, gaps included, so that a sibling's coming and going leaves it alone.
 * @param {Child} child @param {string} place @returns {[string, Markup | string][]}
 */
function named(child, place) {
  if (!child) return [];
  if (Array.isArray(child)) return child.flatMap((item, index) => named(item, `${place}.${index}`));
  if (typeof child === "string") return [[place, child]];
  return [[`${child.tag} ${child.props.key ?? place}`, child]];
}

/** @param {Drawn | undefined} old @param {string} content */
function text(old, content) {
  if (!(old?.node instanceof Text) || typeof old.markup !== "string") return new Text(content);
  if (content === old.markup) return old.node;
  if (content.startsWith(old.markup)) old.node.appendData(content.slice(old.markup.length));
  else old.node.data = content;
  return old.node;
}

/** @param {Drawn | undefined} old @param {Markup} markup */
function element(old, markup) {
  const node = old?.node instanceof HTMLElement ? old.node : document.createElement(markup.tag);
  const was = typeof old?.markup === "object" ? old.markup.props : {};
  // Children first: a select takes its value only once it has its options.
  if (markup.children.length || drawnIn.has(node)) draw(node, markup.children);
  for (const name in { ...was, ...markup.props }) {
    const value = markup.props[name];
    if (value === was[name] || name === "key") continue;
    if (name === "style") {
      for (const [property, setting] of Object.entries(markup.props.style ?? {})) {
        if (setting !== was.style?.[property]) node.style.setProperty(property, setting);
      }
    } else if (name.startsWith("on") || PROPERTIES.has(name)) {
      if (Reflect.get(node, name) !== value) Reflect.set(node, name, value ?? null);
    } else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
  }
  return node;
}

/**
 * A function that asks for `paint` to run at the next frame, once however often it is asked.
 * @param {() => void} paint
 */
export function oncePerFrame(paint) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      paint();
    });
  };
}

/** An element that the template provides. @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
