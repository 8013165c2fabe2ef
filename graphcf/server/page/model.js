// The view of the model: its data, its age, the evidence that it relies on, and what is trending.

import { ask } from "./api.js";
import { element, facts, quiet, section } from "./dom.js";
import { askedList, itemLink, list, row } from "./lists.js";
import { listOptions } from "./options.js";
import { route } from "./route.js";
import { capital, duration, number, percent } from "./words.js";

const KEPT_OUT_AT_FIRST = 10;
const STALE = "A newer model file is unusable, so the earlier model answers.";

export async function modelView(shown) {
  const toRow = (entry) => row(shown, entry, "trending");
  const [about, overview, trending] = await Promise.all([
    ask("about"),
    ask("overview"),
    askedList(shown, "trending", "trending", listOptions(), toRow, "Nothing is trending."),
  ]);
  const scale = about.words.join(", ") || about.scale?.join(" to ");
  const data = facts([
    ["Method", about.method],
    ["Age", about.age === null ? "not known" : duration(about.age)],
    ["Events since", number(about.events_since)],
    ["Users", number(overview.users)],
    ["Items", number(overview.items)],
    [about.scale ? "Ratings" : "User–item pairs", number(overview.ratings)],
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
        evidence(about.evidence),
        notes.length && section("Notes", element("ul", {}, ...notes)),
        ...(await Promise.all([keptOut("hidden", overview.hidden), keptOut("ignored", overview.ignored)])),
        settings.length && section("Parameters", facts(settings.map(([name, value]) => [name, JSON.stringify(value)]))),
      ),
      section("Trending", trending),
    ),
  ];
}

function evidence(shares) {
  const bar = ([kind, share]) => [
    kind,
    element("span", { className: "share" }, element("meter", { value: share, ariaLabel: kind }), percent(share, 0)),
  ];
  const bars = Object.entries(shares)
    .sort(([, a], [, b]) => b - a)
    .map(bar);
  const meaning = quiet("How much of the links' weight is lost without each kind. The kinds overlap.");
  return bars.length && section("Evidence that it relies on", Object.assign(facts(bars), { id: "evidence" }), meaning);
}

async function keptOut(id, items) {
  if (!items.length) return null;
  const length = parseInt(route()[id]) || KEPT_OUT_AT_FIRST;
  // An item may be hidden before it has arrived.
  const titled = (item, at) => (at < length ? ask("item", { item }).catch(() => ({ item })) : { item });
  const toRow = (entry) => element("li", {}, itemLink(entry, id));
  return section(
    `${capital(id)} (${number(items.length)})`,
    list(id, await Promise.all(items.map(titled)), length, toRow),
  );
}
