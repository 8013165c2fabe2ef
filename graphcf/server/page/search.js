import { ask } from "./api.js";
import { action, byId, element, fill } from "./dom.js";
import { list, row } from "./lists.js";
import { whatWasDone } from "./words.js";

const FIRST = 6;
const MORE = 20;
const MOST = 200;

let shown;
let found = null; // {items, hasMore}

/** Draw what was found, with the controls of the person who is now shown. */
export function drawFound(now = shown) {
  shown = now;
  if (!found || !shown) return fill(byId("found"));
  const rows = found.items.map((entry) => {
    const had = shown.person.history.get(entry.item);
    return row(shown, entry, "found", [entry.title && `id ${entry.item}`, had && whatWasDone(had, shown.about)]);
  });
  const onclick = () => search(Math.min(found.items.length + MORE, MOST));
  const more = found.hasMore && element("button", { key: "more", className: "level", onclick }, "More results");
  fill(byId("found"), list("results", rows, "No such title."), more);
}

const search = action(async (overtaken, length) => {
  const text = byId("search").value.trim();
  const items = text ? await ask("items", { search: text, n: Math.min(length + 1, MOST) }) : null;
  if (overtaken()) return;
  found = items && { items: items.slice(0, length), hasMore: items.length > length };
  drawFound();
});

export function clearSearch() {
  byId("search").value = "";
  return search(FIRST);
}

byId("search").oninput = () => search(FIRST);
