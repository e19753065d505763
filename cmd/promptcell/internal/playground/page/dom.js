export const byId = (id) => document.getElementById(id);

// Makes an element from "tag.class", its attributes and its children. Strings become text nodes:
// nothing in the page is ever parsed as HTML.
export function make(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

// Changes text only if it differs, since a screen reader announces every change to a live region.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const short = (n) => Number(n.toPrecision(3)).toLocaleString("en");

export function formatBytes(n) {
  if (n < 1024) return counted(n, "byte");
  return n < 2 ** 20 ? `${short(n / 1024)} KiB` : `${short(n / 2 ** 20)} MiB`;
}

export function formatSeconds(s) {
  if (s < 1e-3) return `${short(s * 1e6)} µs`;
  return s < 1 ? `${short(s * 1e3)} ms` : `${short(s)} s`;
}

// Shows the start of a long text, and more on request: laying out megabytes would stall typing.
export function longText(selector, text) {
  const body = make(selector, { dir: "auto" });
  const more = make("button.more", { type: "button" });
  let shown = 0;
  const extend = (length) => {
    const splitsPair = text.codePointAt(length - 1) > 0xffff;
    const end = Math.min(text.length, length + (splitsPair ? 1 : 0));
    body.append(text.slice(shown, end));
    shown = end;
    more.hidden = shown === text.length;
    more.textContent = `Show more (${counted(text.length - shown, "character")} left)`;
  };
  extend(20_000);
  more.addEventListener("click", () => extend(shown * 4));
  return make("div", null, body, !more.hidden && more);
}

export const notice = (heading, ...text) => [make("strong", null, heading), make("p", null, ...text)];
