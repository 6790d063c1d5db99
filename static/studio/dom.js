/**
 * `h` describes an element, as in `h("button", { class: "button", onclick: save }, "Save")`, and
 * `draw` changes only what differs from the last description, so focus, carets, selections and scroll
 * positions survive a redraw. A string is always text, never HTML.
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
/** @typedef {{node: Text, text: string} | {node: HTMLElement, markup: Markup, children: Map<string, Drawn>}} Drawn */

const PROPERTIES = new Set(["value", "checked", "innerHTML"]);
const SVG_TAGS = new Set(["svg", "g", "title", "text", "line", "polyline", "path", "circle"]);

/** @type {WeakMap<Element, Map<string, Drawn>>} */
const drawnIn = new WeakMap();

/** @type {(tag: string, props?: Props, ...children: Child[]) => Markup} */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/** A new element, for content that is never redrawn. @param {Markup} markup */
export const createElement = (markup) => /** @type {HTMLElement} */ (element(undefined, markup).node);

/** @param {Element} parent @param {Child} content */
export function draw(parent, content) {
  if (!drawnIn.has(parent)) parent.replaceChildren();
  drawnIn.set(parent, drawChildren(parent, drawnIn.get(parent) ?? new Map(), content));
}

/** @param {Element} parent @param {Map<string, Drawn>} before @param {Child} content */
function drawChildren(parent, before, content) {
  /** @type {Map<string, Drawn>} */
  const after = new Map();
  eachNamed(content, "", (name, markup) => {
    after.set(name, typeof markup === "string" ? text(before.get(name), markup) : element(before.get(name), markup));
  });
  for (const [name, { node }] of before) if (!after.has(name)) node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  return after;
}

/**
 * A child with no key is named by its place, gaps included, so that a sibling's coming and going leaves it alone.
 * @param {Child} child @param {string} place @param {(name: string, markup: Markup | string) => void} take
 */
function eachNamed(child, place, take) {
  if (!child) return;
  if (typeof child === "string") take(place, child);
  else if (!Array.isArray(child)) take(`${child.tag} ${child.props.key ?? place}`, child);
  else for (let index = 0; index < child.length; index++) eachNamed(child[index], `${place}.${index}`, take);
}

/** @param {Drawn | undefined} old @param {string} content @returns {Drawn} */
function text(old, content) {
  if (!old || !("text" in old)) return { node: new Text(content), text: content };
  if (content === old.text) return old;
  if (content.startsWith(old.text)) old.node.appendData(content.slice(old.text.length));
  else old.node.data = content;
  return { node: old.node, text: content };
}

/** @param {Drawn | undefined} old @param {Markup} markup @returns {Drawn} */
function element(old, markup) {
  const was = old && "markup" in old ? old : undefined;
  if (was?.markup === markup) return was;
  const node = was?.node ?? newNode(markup.tag);
  // Children first: a select takes its value only once it has its options.
  const children = drawChildren(node, was?.children ?? new Map(), markup.children);
  const { props } = markup;
  const before = was?.markup.props ?? {};
  for (const name in before) if (!(name in props)) setProp(node, name, props, before);
  for (const name in props) if (props[name] !== before[name] && name !== "key") setProp(node, name, props, before);
  return { node, markup, children };
}

/** An SVG element has all that this module uses of an HTML one. @param {string} tag */
const newNode = (tag) =>
  /** @type {HTMLElement} */ (
    SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag)
  );

/** @param {HTMLElement} node @param {string} name @param {Props} props @param {Props} before */
function setProp(node, name, props, before) {
  const value = props[name];
  if (name === "style") {
    for (const [property, setting] of Object.entries(props.style ?? {})) {
      if (setting !== before.style?.[property]) node.style.setProperty(property, setting);
    }
  } else if (name.startsWith("on") || PROPERTIES.has(name)) {
    if (Reflect.get(node, name) !== value) Reflect.set(node, name, value ?? null);
  } else if (typeof value === "boolean" && !name.startsWith("aria-")) node.toggleAttribute(name, value);
  else if (value === null || value === undefined) node.removeAttribute(name);
  else node.setAttribute(name, String(value));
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

/**
 * Handle an event on whatever matches `selector`, now or after the page has changed.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => void} handler
 * @param {AddEventListenerOptions} [options]
 */
export function on(type, selector, handler, options) {
  document.addEventListener(
    type,
    (event) => {
      const element = event.target instanceof Element && event.target.closest(selector);
      if (element instanceof HTMLElement) handler(element, event);
    },
    options,
  );
}
