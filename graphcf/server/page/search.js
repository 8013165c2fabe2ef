// What the search box finds. Each result can say why it is in the person's list, or why not.

import { ask } from "./api.js";
import { action, byId, fill } from "./dom.js";
import { lengths, list, row } from "./lists.js";
import { route } from "./route.js";
import { why } from "./why.js";
import { whatWasDone } from "./words.js";

const FIRST = 6;

export const drawFound = action(async (overtaken, shown) => {
  const search = route().search?.trim();
  if (!search || !shown) return fill(byId("found"));
  const { length, n } = lengths("results", FIRST);
  const items = await ask("items", { search, n });
  if (overtaken()) return;
  const toRow = (entry) => {
    const had = shown.person.history.get(entry.item);
    const remarks = [entry.title && !entry.hasNamesake && `id ${entry.item}`, had && whatWasDone(had, shown.about)];
    return row(shown, entry, "found", remarks, why(shown, entry, "found", "Why, or why not"));
  };
  fill(byId("found"), list("results", items, length, toRow, "No such title."));
});
