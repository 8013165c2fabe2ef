// The view of the model: its data, its age, how the data was read, and what is trending.

import { ask, post } from "./api.js";
import { element, facts, section } from "./dom.js";
import { filters } from "./filters.js";
import { itemLink, listFrom, row } from "./lists.js";
import { duration, number } from "./words.js";

const MOST_KEPT_OUT = 200;
const STALE = "A newer model file is unusable, so the earlier model answers.";

export async function modelView(shown) {
  const [about, overview, trending] = await Promise.all([
    ask("about"),
    ask("overview"),
    listFrom(post("trending", filters()), "trending", (entry) => row(shown, entry, "trending"), "Nothing is trending."),
  ]);
  const scale = about.words.join(", ") || about.scale?.join(" to ");
  const data = facts([
    ["Method", about.method],
    ["Age", about.age === null ? "not known" : duration(about.age)],
    ["Events since", number(about.events_since)],
    ["Users", number(overview.users)],
    ["Items", number(overview.items)],
    [about.scale ? "Ratings" : "Edges", number(overview.ratings)],
    ["Feedback", scale ? `${about.kind}, ${scale}` : about.kind],
  ]);
  const notes = overview.notes.map((note) => element("li", {}, note));
  const settings = Object.entries(about.parameters).filter(([, value]) => value !== null);
  return [
    element("h2", { tabIndex: -1 }, `Model ${about.model}`),
    about.reload_failed && element("p", { className: "warning" }, STALE),
    element(
      "div",
      { className: "columns even" },
      element(
        "div",
        {},
        section("Data", data),
        notes.length && section("Notes", element("ul", {}, ...notes)),
        keptOut("Hidden", overview.hidden),
        keptOut("Ignored", overview.ignored),
        settings.length && section("Parameters", facts(settings.map(([name, value]) => [name, JSON.stringify(value)]))),
      ),
      section("Trending", trending),
    ),
  ];
}

function keptOut(heading, items) {
  const links = items.slice(0, MOST_KEPT_OUT).map((item) => itemLink({ item }, heading));
  return items.length && section(`${heading} (${number(items.length)})`, element("p", { className: "choices" }, ...links));
}
