import { byId, counted, make, setText } from "./dom.js";

// Rows are added a page at a time, so that a catalog of thousands stays quick.
const page = 100;

// The searchable list of prompts. Focus stays in the search box, whose arrow keys choose.
export class PromptList {
  #search = byId("search");
  #list = byId("prompts");
  #entries = [];
  #matches = [];
  #selected = "";

  constructor({ choose, enter }) {
    this.#search.addEventListener("input", () => {
      this.#filter(page);
      this.#list.scrollTop = 0;
    });
    this.#search.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing || !this.#matches.length) return;
      event.preventDefault();
      const at = this.#position();
      choose(this.#matches[at < 0 ? 0 : Math.max(0, Math.min(this.#matches.length - 1, at + step))].name);
      if (event.key === "Enter") enter();
    });
    this.#list.addEventListener("click", (event) => {
      const row = event.target.closest("[role=option]");
      if (!row) return;
      choose(row.dataset.name);
      if (matchMedia("(pointer: fine)").matches) this.#search.focus();
    });
    this.#list.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight, childElementCount } = this.#list;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#extend(childElementCount + page);
    });
  }

  show(prompts) {
    this.#entries = prompts.map((prompt) => ({
      prompt,
      name: prompt.name.toLowerCase(),
      words: [prompt.name, prompt.title, prompt.description, ...(prompt.tags ?? [])].join("\n").toLowerCase(),
    }));
    const { scrollTop, childElementCount } = this.#list;
    this.#filter(Math.max(page, childElementCount));
    this.#list.scrollTop = scrollTop;
  }

  select(name) {
    const moved = name !== this.#selected;
    this.#selected = name;
    this.#extend(this.#position() + 1);
    const row = this.#mark();
    if (moved) row?.scrollIntoView({ block: "nearest" });
  }

  #position() {
    return this.#matches.findIndex((prompt) => prompt.name === this.#selected);
  }

  #filter(rows) {
    const query = this.#search.value.trim().toLowerCase();
    const words = query.split(/\s+/);
    const rank = ({ name }) => (name === query ? 0 : name.includes(query) ? 1 : 2);
    this.#matches = this.#entries
      .filter((entry) => words.every((word) => entry.words.includes(word)))
      .sort((a, b) => rank(a) - rank(b))
      .map((entry) => entry.prompt);
    this.#list.replaceChildren();
    this.#extend(rows);
    const all = counted(this.#entries.length, "prompt");
    setText(byId("count"), query ? `${this.#matches.length.toLocaleString("en")} of ${all}` : all);
  }

  #extend(rows) {
    for (let i = this.#list.childElementCount; i < Math.min(rows, this.#matches.length); i++) {
      const { name, title, description } = this.#matches[i];
      const attributes = { role: "option", id: `prompt-${i}`, "data-name": name, "aria-posinset": i + 1, "aria-setsize": this.#matches.length };
      const summary = (title || description || "").slice(0, 120);
      this.#list.append(make("div", attributes, make("b", { title: name }, name), summary && make("span", null, summary)));
    }
    this.#mark();
  }

  #mark() {
    this.#list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    const row = this.#list.children[this.#position()];
    row?.setAttribute("aria-selected", "true");
    this.#search.setAttribute("aria-activedescendant", row?.id ?? "");
    return row;
  }
}
