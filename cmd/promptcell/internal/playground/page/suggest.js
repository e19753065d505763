import { latestOnly } from "./api.js";
import { counted, make } from "./dom.js";

// Gives a text field a list of completions, and returns the list. callFor makes the call for what
// was typed; failed gets the error of a completion, or nothing after one that worked.
export function suggest(control, { callFor, failed }) {
  const list = make("div.suggestions", { role: "listbox", id: `${control.id}-list`, "aria-label": "Suggestions", tabindex: -1, hidden: "" });
  control.setAttribute("aria-autocomplete", "list");
  control.setAttribute("aria-controls", list.id);
  let values = [];
  let active = -1;

  const activate = (index) => {
    list.children[active]?.removeAttribute("aria-selected");
    active = index;
    const option = list.children[active];
    option?.setAttribute("aria-selected", "true");
    option?.scrollIntoView({ block: "nearest" });
    control.setAttribute("aria-activedescendant", option?.id ?? "");
  };
  const show = (offered, total = 0) => {
    const chosen = values[active]; // an answer can arrive after the arrow keys
    values = offered.length === 1 && offered[0] === control.value ? [] : offered;
    list.replaceChildren(...values.map((value, i) => make("div", { role: "option", id: `${list.id}-${i}` }, value.slice(0, 300))));
    if (total > offered.length) list.append(make("p", { role: "presentation" }, `${counted(total - offered.length, "other")}; keep typing`));
    list.hidden = !values.length;
    if (control.role === "combobox") control.setAttribute("aria-expanded", !list.hidden);
    activate(values.indexOf(chosen));
  };
  const send = latestOnly("api/complete", (answer) => {
    failed(answer.error);
    show(answer.values ?? [], answer.total);
  });
  const close = () => {
    send(null);
    show([]);
  };
  // A pasted document is not the start of a suggestion.
  const open = () => (control.value.length > 500 || control.value.includes("\n") ? close() : send(callFor(control.value)));
  const accept = (index) => {
    control.value = values[index];
    control.dispatchEvent(new Event("input"));
    close();
  };

  control.addEventListener("focus", open);
  control.addEventListener("input", (event) => {
    activate(-1);
    if (event.isTrusted) open();
  });
  control.addEventListener("blur", close);
  control.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") return close();
    if (list.hidden) return void (event.key === "ArrowDown" && open());
    if (step) activate(active < 0 && step < 0 ? values.length - 1 : (active + step + values.length) % values.length);
    else if (event.key === "Enter" && active >= 0) accept(active);
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the field
  list.addEventListener("click", (event) => {
    if (event.target.role === "option") accept([...list.children].indexOf(event.target));
  });
  return list;
}
