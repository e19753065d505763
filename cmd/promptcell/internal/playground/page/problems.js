import { byId, counted, longText, make, setText } from "./dom.js";

const mostProblems = 200;

// Draws a fault of a file or of a call, with its place, its line and its stack.
export function problemCard({ kind, message, warning, file, line, excerpt, detail }) {
  return make(
    warning ? "div.problem.warning" : "div.problem",
    null,
    make("div.source", null, make("span.kind", null, kind ?? (warning ? "warning" : "error")), file && make("code", null, line ? `${file}:${line}` : file)),
    make("p", null, message.replace(`${kind} at ${file}:${line}: `, "")),
    excerpt && make("pre.excerpt", null, make("span", { "aria-hidden": "true" }, String(line)), make("code", null, excerpt.slice(0, 1000))),
    detail && longText("pre.document", detail),
  );
}

let shown = "[]";

// Shows the folder's problems. The panel opens by itself when the errors change.
export function showProblems(problems) {
  const panel = byId("problems");
  const errors = problems.filter((problem) => !problem.warning);
  const warnings = problems.filter((problem) => problem.warning);
  if (JSON.stringify(errors) !== shown) panel.open = errors.length > 0;
  shown = JSON.stringify(errors);
  panel.hidden = !problems.length;
  panel.classList.toggle("warning", !errors.length);
  const counts = [errors.length && counted(errors.length, "error"), warnings.length && counted(warnings.length, "warning")];
  setText(byId("problem-count"), counts.filter(Boolean).join(" and "));
  byId("problem-note").hidden = !errors.length;
  byId("problem-list").replaceChildren(...[...errors, ...warnings].slice(0, mostProblems).map(problemCard));
  if (problems.length > mostProblems) byId("problem-list").append(make("p.hint", null, "Run promptcell check for the rest."));
}
