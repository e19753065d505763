import { counted, make } from "./dom.js";

// Laying out more than this in a text area freezes the page for seconds.
const mostEditable = 200_000;
const mostGrowing = 2000;

// Shows a value in a text area, and returns a note to put under it. A paste that is too large to
// edit goes to store whole, while the field shows only its start.
export function holdLargeValues(area, initial, store) {
  const size = make("span");
  const clear = make("button.more", { type: "button" }, "Clear");
  const note = make("p.hint.held", null, size, clear);
  // Growing with the text would measure all of it on every key.
  const limitGrowth = () => area.classList.toggle("long", area.value.length > mostGrowing);
  const show = (value) => {
    area.readOnly = value.length > mostEditable;
    area.value = area.readOnly ? value.slice(0, mostGrowing) : value;
    note.hidden = !area.readOnly;
    size.textContent = `${counted(value.length, "character")}, too many to edit here. All are sent.`;
    limitGrowth();
  };
  area.addEventListener("input", limitGrowth);
  area.addEventListener("paste", (event) => {
    const pasted = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n");
    const value = area.readOnly ? pasted : area.value.slice(0, area.selectionStart) + pasted + area.value.slice(area.selectionEnd);
    if (!area.readOnly && value.length <= mostEditable) return;
    event.preventDefault();
    show(value);
    store(value);
  });
  clear.addEventListener("click", () => {
    show("");
    store("");
    area.focus();
  });
  show(initial);
  return note;
}
