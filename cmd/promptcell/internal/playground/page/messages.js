import { counted, formatBytes, longText, make } from "./dom.js";

const mostMessages = 100;

// Draws MCP's GetPromptResult as a conversation.
export function conversation({ description, messages }) {
  const list = make("ol.conversation");
  const more = make("button.more", { type: "button" });
  const extend = () => {
    const from = list.childElementCount;
    list.append(...messages.slice(from, from + mostMessages).map((message, i) => turn(message, messages[from + i - 1])));
    const left = messages.length - list.childElementCount;
    more.hidden = !left;
    more.textContent = `Show more (${counted(left, "message")} left)`;
  };
  extend();
  more.addEventListener("click", extend);
  return [description && make("p.summary", null, description), list, more].filter(Boolean);
}

function turn({ role, content }, previous) {
  const speaker = make(previous?.role === role ? "span.unseen" : "span.role", null, role);
  return make("li", { "data-role": role }, speaker, make("div.bubble", null, ...body(content), annotations(content.annotations)));
}

function body(content) {
  switch (content.type) {
    case "text":
      return [longText("div.text", content.text)];
    case "resource": {
      const { uri, mimeType, text, blob } = content.resource;
      if (blob !== undefined) return [heading("Resource", uri), ...media(mimeType ?? "", blob)];
      return [heading("Resource", uri), longText("pre.document", text), caption(mimeType, counted(text.length, "character"))];
    }
    case "resource_link":
      // The address stays text: it is the prompt's, and could be a javascript: one.
      return [
        heading("Link", content.uri),
        longText("div.text", [content.title || content.name, content.description].filter(Boolean).join("\n")),
        caption(content.mimeType, content.size !== undefined && formatBytes(content.size)),
      ];
    default:
      return media(content.mimeType, content.data);
  }
}

const heading = (kind, uri) => make("div.source", null, make("span.kind", null, kind), make("code", null, uri.slice(0, 2000)));

function caption(...facts) {
  const text = facts.filter(Boolean).join(" · ");
  return text && make("p.caption", null, text);
}

function media(mimeType, base64) {
  const type = mimeType.split(";")[0].trim().toLowerCase();
  const size = formatBytes(Math.floor(base64.replace(/=?=$/, "").length * 0.75));
  const note = caption(mimeType, size);
  const src = `data:${type};base64,${base64}`;
  let player;
  if (type.startsWith("image/")) player = make("img", { src, alt: `Image, ${type}, ${size}` });
  if (type.startsWith("audio/")) player = make("audio", { src, controls: "", "aria-label": `Audio, ${type}, ${size}` });
  player?.addEventListener("error", () => {
    player.remove();
    note.append(" · this browser cannot decode it");
  });
  return [player, note, type === "image/svg+xml" && svgSource(base64)];
}

function svgSource(base64) {
  const details = make("details.caption", null, make("summary", null, "SVG source"));
  const fill = () => details.append(longText("pre.document", new TextDecoder().decode(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)))));
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function annotations({ audience, priority, lastModified } = {}) {
  return caption(audience && `for ${audience.join(" and ")}`, priority !== undefined && `priority ${priority}`, lastModified && `modified ${lastModified}`);
}

// Returns the text of a result, for the clipboard.
export const plainText = ({ messages }) =>
  messages.map(({ content }) => content.text ?? content.resource?.text ?? content.uri ?? `[${content.type}]`).join("\n\n");
