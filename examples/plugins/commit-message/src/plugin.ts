import { Config } from "@extism/as-pdk";
import { output, readArguments, reject, userMessage } from "./extism";

export function describe(): i32 {
  return output(`{"prompts": [{
    "name": "commit_message",
    "title": "Write a commit message",
    "description": "Summarise a diff by file and ask for its commit message",
    "arguments": [
      {"name": "diff", "description": "The output of git diff --staged", "required": true},
      {"name": "style", "enum": ["plain", "conventional"], "default": "plain"}
    ]
  }]}`);
}

export function render(): i32 {
  const values = readArguments();
  const diff = values.get("diff");
  const changes = countChanges(diff);
  if (changes.length == 0) {
    return reject("diff", "changes no file; pass the output of git diff");
  }
  const width = Config.get("subject_width");
  const lines = [`Write the commit message for this change. Keep the subject within ${width ? width : "72"} characters.`];
  lines.push(values.get("style") == "conventional"
    ? "Use the form type(scope): subject, and say why in the body."
    : "Use an imperative subject, and say why in the body.");
  lines.push("");
  for (let i = 0; i < changes.length; i++) {
    lines.push(`- ${changes[i].path}: +${changes[i].added} −${changes[i].removed}`);
  }
  let fence = "```";
  while (diff.includes(fence)) fence += fence;
  lines.push(`\n${fence}diff\n${diff}${diff.endsWith("\n") ? "" : "\n"}${fence}`);
  return userMessage(lines.join("\n"));
}

class Change {
  added: i32 = 0;
  removed: i32 = 0;
  constructor(public path: string) {}
}

function countChanges(diff: string): Change[] {
  const changes: Change[] = [];
  const lines = diff.split("\n");
  let inHunk = false;
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i];
    if (line.startsWith("diff --git ")) {
      changes.push(new Change(line.substring(line.lastIndexOf(" b/") + 3).trimEnd()));
      inHunk = false;
    } else if (line.startsWith("@@")) {
      inHunk = changes.length > 0;
    } else if (inHunk && line.startsWith("+")) {
      changes[changes.length - 1].added++;
    } else if (inHunk && line.startsWith("-")) {
      changes[changes.length - 1].removed++;
    }
  }
  return changes;
}
