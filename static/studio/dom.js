/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * Make an element: `h("button", { class: "button", disabled: busy, onclick: save }, "Save")`.
 * A string child is always text, never markup. A child or an attribute that is false, null or undefined is left out,
 * but `aria-*` attributes spell out true and false. `style` is an object of CSS properties.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any> | null} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2).toLowerCase(), value);
    else if (name === "style") for (const key in value) element.style.setProperty(key, value[key]);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child !== false && child !== null && child !== undefined)
      element.append(child instanceof Node ? child : `${child}`);
  }
  return element;
}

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
