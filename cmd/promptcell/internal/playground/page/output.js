import { byId, counted, formatBytes, formatSeconds, longText, make, notice, setText } from "./dom.js";
import { conversation, plainText } from "./messages.js";
import { problemCard } from "./problems.js";

const tabs = ["messages", "json", "log"];

const placeholder = (...parts) => [make("div.notice", null, ...notice(...parts))];

// The result of the latest render, in three views, with what it cost.
export class Output {
  #tab = "messages";
  #answer = {};
  #missing = [];
  #drawn = "";

  constructor() {
    tabs.forEach((tab, i) => {
      byId(`tab-${tab}`).addEventListener("click", () => this.#open(tab));
      byId(`tab-${tab}`).addEventListener("keydown", ({ key }) => {
        const to = tabs.at({ ArrowRight: (i + 1) % tabs.length, ArrowLeft: i - 1, Home: 0, End: -1 }[key] ?? i);
        if (to === tab) return;
        this.#open(to);
        byId(`tab-${to}`).focus();
      });
    });
    byId("copy").addEventListener("click", () => this.#copy());
    this.#open(this.#tab);
  }

  // Dims the view, after a moment, until the next answer.
  expect() {
    byId("view").setAttribute("aria-busy", "true");
  }

  // missing lists the required arguments that are still empty.
  show(answer, missing = []) {
    this.#answer = answer;
    this.#missing = answer.error?.argument === missing[0]?.name ? missing : [];
    const { result, error, usage } = answer;
    const lines = usage?.log ? usage.log.trimEnd().split("\n").length : 0;
    Object.assign(byId("log-count"), { hidden: !lines, textContent: lines });
    gauge("time", usage?.time, usage?.timeLimit, formatSeconds);
    gauge("memory", usage?.memory, usage?.memoryLimit, formatBytes);
    setText(byId("announcement"), result ? counted(result.messages.length, "message") : error && !error.argument ? error.message : "");
    byId("view").removeAttribute("aria-busy");
    this.#draw();
  }

  #open(tab) {
    this.#tab = tab;
    for (const other of tabs) {
      byId(`tab-${other}`).setAttribute("aria-selected", other === tab);
      byId(`tab-${other}`).tabIndex = other === tab ? 0 : -1;
    }
    byId("view").setAttribute("aria-labelledby", `tab-${tab}`);
    byId("view").scrollTop = 0;
    this.#draw();
  }

  // Draws only what differs, so that audio plays on and opened text stays open.
  #draw() {
    const { result, error, usage } = this.#answer;
    const content = JSON.stringify([this.#tab, this.#tab === "log" ? usage?.log : [result, error, this.#missing]]);
    byId("copy").disabled = !(this.#tab === "log" ? usage?.log : result);
    if (content !== this.#drawn) byId("view").replaceChildren(...this.#view());
    this.#drawn = content;
  }

  #view() {
    const { result, error, usage } = this.#answer;
    if (this.#tab === "log") {
      return usage?.log ? [longText("pre.code", usage.log)] : placeholder("Nothing was logged", "What a plugin prints during a call appears here.");
    }
    if (this.#missing.length) {
      const names = this.#missing.map((argument) => argument.title || argument.name);
      return placeholder(`Fill in ${new Intl.ListFormat("en").format(names)}`, "The messages appear as you type.");
    }
    if (error) return [problemCard(error)];
    if (!result) return [];
    if (this.#tab === "json") return [longText("pre.code", JSON.stringify(result, null, 2))];
    return result.messages.length ? conversation(result) : placeholder("No messages", "The prompt rendered nothing for these arguments.");
  }

  async #copy() {
    const { result, usage } = this.#answer;
    const text = this.#tab === "log" ? usage.log : this.#tab === "json" ? JSON.stringify(result, null, 2) : plainText(result);
    const button = byId("copy");
    button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
}

function gauge(id, used, limit, format) {
  const share = limit ? used / limit : 0;
  // A sliver shows even for a call that takes a ten-thousandth of its limit.
  Object.assign(byId(id), { low: 0.6, high: 0.9, optimum: 0, value: limit ? Math.max(share, 0.03) : 0 });
  byId(id).setAttribute("aria-valuetext", limit ? `${format(used)} of ${format(limit)}` : "not measured");
  byId(`${id}-text`).replaceChildren(...(limit ? [make("b", null, format(used)), ` of ${format(limit)}`] : ["–"]));
}
