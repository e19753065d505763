import { follow, latestOnly } from "./api.js";
import { byId, make, notice, setText } from "./dom.js";
import { Form } from "./form.js";
import { PromptList } from "./list.js";
import { Output } from "./output.js";
import { showProblems } from "./problems.js";

let state = { prompts: [], loading: true };
let current = null;
// wanted outlives its prompt, so that one which is renamed and back, or still building, returns.
let wanted = nameInAddress();

const output = new Output();
const form = new Form(render);
const list = new PromptList({ choose, enter: () => form.focus() });
const send = latestOnly("api/render", (answer) => {
  form.showError(answer.error);
  output.show(answer, form.missing());
});

function nameInAddress() {
  return new URLSearchParams(location.hash.slice(1)).get("prompt");
}

function render() {
  if (!current) return send(null);
  output.expect();
  send({ name: current.name, arguments: form.values() });
}

function choose(name) {
  wanted = name;
  showPrompt();
  history.replaceState(null, "", `#${new URLSearchParams({ prompt: name })}`);
}

function showPrompt(force = false) {
  const previous = current;
  const named = (name) => state.prompts.find((prompt) => prompt.name === name);
  current = named(wanted) ?? named(previous?.name) ?? state.prompts[0] ?? null;
  byId("inputs").hidden = byId("output").hidden = !current;
  byId("empty").hidden = Boolean(current);
  document.title = `${current?.name ?? "playground"} · promptcell`;
  if (current) {
    describe(current);
    list.select(current.name);
    form.show(current);
  } else if (state.loading || state.building) {
    byId("empty").replaceChildren(...notice("Getting ready", "The first compile takes a few seconds."));
  } else {
    byId("empty").replaceChildren(...notice("No prompts yet", "Save one in this folder, or start one with ", make("code", null, "promptcell new DIR"), "."));
  }
  if (current?.name !== previous?.name) output.show({});
  if (force || current?.digest !== previous?.digest) render();
}

function describe({ name, title, description, path, tags = [], deprecated }) {
  byId("title").textContent = title || name;
  byId("description").textContent = description?.slice(0, 2000) ?? "";
  byId("facts").replaceChildren(
    make("code", null, path),
    ...tags.slice(0, 50).map((tag) => make("span.tag", null, tag)),
    ...(deprecated ? [make("span.tag.warning", null, "deprecated")] : []),
  );
}

function showStatus(kind, text) {
  byId("status").dataset.kind = kind;
  setText(byId("status"), text);
}

follow((next) => {
  const wasAway = byId("status").dataset.kind === "away";
  if (!next) return showStatus("away", "Disconnected");
  state = next;
  if (state.building) showStatus("busy", `Building ${state.building}`);
  else if (state.loading) showStatus("busy", "Loading");
  else showStatus("live", "Watching");
  byId("served").textContent = state.title;
  showProblems(state.problems);
  list.show(state.prompts);
  showPrompt(wasAway);
});

byId("again").addEventListener("click", render);
addEventListener("hashchange", () => nameInAddress() && choose(nameInAddress()));
addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  const isTyping = event.target.matches?.("input, textarea, select");
  if (command && event.key === "Enter") render();
  else if (command ? event.key === "k" : event.key === "/" && !isTyping) {
    byId("search").focus();
    byId("search").select();
  } else return;
  event.preventDefault();
});
