import { byId, counted, make, setText } from "./dom.js";
import { holdLargeValues } from "./large.js";
import { suggest } from "./suggest.js";

export const isRequired = (argument) => Boolean(argument.required && !argument.default);

// The form of one prompt's arguments. What was typed is kept, by prompt, in memory only: never in
// the address or in storage, since it may be sensitive.
export class Form {
  #typed = new Map();
  #fields = new Map();
  #prompt = null;
  #changed;

  constructor(changed) {
    this.#changed = changed;
  }

  // Leaves the fields alone unless their declarations changed, so that a reload does not disturb typing.
  show(prompt) {
    const shape = (p) => JSON.stringify([p?.name, p?.arguments]);
    const previous = this.#prompt;
    this.#prompt = prompt;
    if (shape(previous) === shape(prompt)) return;
    if (!this.#typed.has(prompt.name)) this.#typed.set(prompt.name, new Map());
    const focused = document.activeElement?.name;
    this.#fields = new Map((prompt.arguments ?? []).map((argument, i) => [argument.name, this.#field(argument, `field-${i}`)]));
    const rows = [...this.#fields.values()].map((field) => field.row);
    byId("fields").replaceChildren(...(rows.length ? rows : [make("p.hint", null, "This prompt takes no arguments.")]));
    this.#fields.get(focused)?.control.focus();
  }

  values() {
    const typed = this.#typed.get(this.#prompt.name);
    return Object.fromEntries([...typed].filter(([name, value]) => value && this.#fields.has(name)));
  }

  focus() {
    (byId("fields").querySelector("[name]") ?? byId("view")).focus();
  }

  // Returns the required arguments that are empty.
  missing() {
    return [...this.#fields.values()].filter((field) => isRequired(field.argument) && !field.control.value).map((field) => field.argument);
  }

  // Puts an error at its field, unless that is only an empty field which nobody has touched yet.
  showError(error) {
    const typed = this.#typed.get(this.#prompt.name);
    for (const [name, { argument, control, complaint }] of this.#fields) {
      const isAtFault = error?.argument === name && (typed.has(name) || !isRequired(argument));
      control.setAttribute("aria-invalid", isAtFault);
      setText(complaint, isAtFault ? withoutName(error.message, name) : "");
    }
  }

  #field(argument, id) {
    const typed = this.#typed.get(this.#prompt.name);
    const control = controlFor(argument);
    const initial = typed.get(argument.name) ?? "";
    const store = (value) => {
      typed.set(argument.name, value);
      this.#changed();
    };
    const held = control.localName === "textarea" && holdLargeValues(control, initial, store);
    if (!held) control.value = initial;
    if (control.value !== initial && !control.readOnly) {
      // The declaration has changed, and the field can no longer show what was typed.
      control.value = "";
      typed.delete(argument.name);
    }
    Object.assign(control, { id, name: argument.name });
    control.setAttribute("aria-required", isRequired(argument));
    control.setAttribute("aria-describedby", `${id}-hint ${id}-error`);
    control.addEventListener("input", () => store(control.value));

    const complaint = make("p.complaint", { id: `${id}-error`, "aria-live": "polite" });
    const aside = make("p.complaint", { "aria-live": "polite" });
    const box = make("div.box", null, control);
    if (argument.sensitive) box.append(revealButton(control));
    else if (control.localName !== "select") {
      const name = this.#prompt.name;
      box.append(suggest(control, {
        callFor: (value) => {
          const { [argument.name]: _, ...others } = this.values();
          return { name, argument: argument.name, value, arguments: others };
        },
        failed: (error) => setText(aside, error && error.kind !== "no answer" ? `Completion failed: ${error.message} ${error.detail?.split("\n")[0] ?? ""}` : ""),
      }));
    }
    const label = make("label", { for: id }, argument.title || argument.name);
    const head = make("div.head", null, label, isRequired(argument) && make("span.required", null, "required"), make("span.rules", null, rulesOf(argument)));
    const row = make("div.field", null, head, box, held, complaint, aside, make("p.hint", { id: `${id}-hint` }, argument.description));
    return { argument, control, complaint, row };
  }
}

// Under its own field, an error need not say which argument it is about.
function withoutName(message, name) {
  if (message === `missing required argument "${name}"`) return "Required";
  const prefix = `argument "${name}"`;
  return message.startsWith(prefix) ? message.slice(prefix.length).replace(/^:? ./, (start) => start.at(-1).toUpperCase()) : message;
}

function controlFor(argument) {
  const choices = argument.enum ?? (argument.type === "boolean" ? ["true", "false"] : null);
  if (choices && !argument.sensitive) {
    const absent = argument.default ? `${argument.default} (default)` : "Not set";
    return make("select", null, make("option", { value: "" }, absent), ...choices.map((value) => make("option", { value }, value)));
  }
  const common = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  if (argument.sensitive) return make("input", { ...common, type: "password" });
  common.placeholder = argument.default;
  const isOneLine = argument.suggestions || ["integer", "number"].includes(argument.type);
  if (isOneLine) return make("input", { ...common, role: "combobox", "aria-expanded": "false" });
  return make("textarea", { ...common, rows: 1 });
}

function revealButton(control) {
  const button = make("button.quiet.reveal", { type: "button" }, "Show");
  button.addEventListener("click", () => {
    const hidden = control.type === "password";
    control.type = hidden ? "text" : "password";
    button.textContent = hidden ? "Hide" : "Show";
  });
  return button;
}

function rulesOf({ type, min, max, max_length: longest, pattern, sensitive }) {
  const has = (bound) => bound !== undefined;
  const range = has(min) && has(max) ? `${min} to ${max}` : has(min) ? `${min} or more` : has(max) && `${max} or less`;
  return [type !== "string" && type, range, longest && `up to ${counted(longest, "character")}`, pattern && `/${pattern}/`, sensitive && "sensitive"]
    .filter(Boolean)
    .join(" · ");
}
