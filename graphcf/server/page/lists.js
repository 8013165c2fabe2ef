import { controls } from "./controls.js";
import { element, quiet } from "./dom.js";
import { address } from "./route.js";
import { nameOf } from "./words.js";

export const itemLink = (entry, place) =>
  element("a", { href: address({ item: `${entry.item}` }), key: `${place} ${entry.item}` }, nameOf(entry));

/** An item's name, a line about it, and its controls. */
export function row(shown, entry, place, remarks = []) {
  const remark = remarks.filter(Boolean).join(" · ");
  const said = remark && element("span", { className: "quiet remark" }, remark);
  const text = element("span", { className: "name" }, itemLink(entry, place), said);
  return element("li", {}, text, controls(shown, entry, place));
}

export const list = (id, rows, ifEmpty) =>
  rows.length ? element("ol", { id, className: "rows" }, ...rows) : quiet(ifEmpty);

/** The list that a call gives; null if the model has no lists of this kind. */
export async function listFrom(call, id, toRow, ifEmpty) {
  try {
    const reply = await call;
    return list(id, (reply.items ?? reply).map(toRow), ifEmpty);
  } catch (error) {
    if (error.status === 400) return null;
    if (error.status === 422) return quiet(error.message);
    throw error;
  }
}
