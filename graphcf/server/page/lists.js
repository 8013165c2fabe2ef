// Lists of items, which grow on request.

import { post } from "./api.js";
import { controls } from "./controls.js";
import { button, element, quiet } from "./dom.js";
import { isFiltered } from "./options.js";
import { address, go, route } from "./route.js";
import { nameOf } from "./words.js";

const MORE = 20;
const MOST = 200; // that the server gives at once

export const itemLink = (entry, place) =>
  element("a", { href: address({ item: `${entry.item}` }), key: `${place} ${entry.item}` }, nameOf(entry));

/** An item's name with its badges, a line about it, and its controls. Items of one title show their ids. */
export function row(shown, entry, place, remarks = [], ...below) {
  const remark = [entry.hasNamesake && `id ${entry.item}`, ...remarks].filter(Boolean).join(" · ");
  const said = remark && element("span", { className: "quiet remark" }, remark);
  const title = element("span", {}, itemLink(entry, place), ...badges(entry));
  return element(
    "li",
    {},
    element("span", { className: "name" }, title, said),
    controls(shown, entry, place),
    ...below,
  );
}

function badges({ pinned, weighing }) {
  const isDue = weighing?.interval && weighing.days_since >= weighing.interval;
  const texts = [pinned && "pinned", weighing?.gains?.boost && `boosted × ${weighing.gains.boost}`, isDue && "due"];
  return texts.filter(Boolean).map((text) => element("span", { className: "badge" }, text));
}

/** How long a list is in this view, and how many to ask for, so as to know whether there are more. */
export function lengths(id, first = 10) {
  const length = Math.min(Math.max(parseInt(route()[id]) || first, 1), MOST);
  return { length, n: Math.min(length + 1, MOST) };
}

/** The first `length` entries, and a button for more. Their number stands in the address under `id`. */
export function list(id, entries, length, toRow, ifEmpty, step = MORE) {
  if (!entries.length) return quiet(ifEmpty);
  const listed = entries.slice(0, length);
  const named = listed.map((entry) => ({
    ...entry,
    hasNamesake: listed.some((other) => other !== entry && nameOf(other) === nameOf(entry)),
  }));
  const more =
    entries.length > length &&
    button("More", `more ${id}`, () => go({ [id]: length + step }), { ariaLabel: `More of the ${id}` });
  return element(
    "div",
    { className: "list" },
    element("ol", { id, className: "rows" }, ...named.map(toRow)),
    more,
  );
}

/** The list that a call gives; null if the model has no lists of this kind. */
export async function askedList({ about }, id, path, question, toRow, ifEmpty) {
  const { length, n } = lengths(id);
  try {
    const reply = await post(path, { ...question, n }, about.model);
    return list(id, reply.items ?? reply, length, toRow, isFiltered() ? "Nothing here passes the filters." : ifEmpty);
  } catch (error) {
    if (error.status === 400) return null;
    if (error.status === 404 || error.status === 422) return quiet(error.message);
    throw error;
  }
}
