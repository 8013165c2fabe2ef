// The view of a user or a visitor: their list with its reasons, and all that they did.

import { post } from "./api.js";
import { action, element, quiet, section } from "./dom.js";
import { filters } from "./filters.js";
import { list, listFrom, row } from "./lists.js";
import { capital, day, nameOf, number, whatWasDone } from "./words.js";

const HISTORY_AT_FIRST = 300;
const SLOTS = [["New to them", false], ["Next basket", true], ["Once more", "only"]];

let repeats = false;
let showsAll = false;

export async function userView(shown, redraw) {
  const { person, about } = shown;
  const hasRepeats = !about.scale && Boolean(person.id);
  const asked = { ...person.question, ...filters(), repeats: hasRepeats && repeats };
  const toRow = (entry) => recommendation(shown, entry);
  const recommended = await listFrom(post("recommend", asked), "list", toRow, "Nothing to recommend.");
  return [
    element("h2", { tabIndex: -1 }, capital(person.name)),
    hint(shown),
    element(
      "div",
      { className: "columns" },
      section("Recommended", hasRepeats && slots(redraw), recommended),
      history(shown, redraw),
    ),
  ];
}

function hint({ person, about }) {
  if (person.id) return !person.history.size && quiet("Nothing is known of this id, so it gets what is popular.");
  if (!about.takes_history) return quiet(`${about.method} links known users, so enter a user's id.`);
  return quiet("Enter a user's id, or pick a few items. A visitor's picks stay in this browser.");
}

function slots(redraw) {
  const buttons = SLOTS.map(([label, value]) => {
    const onclick = () => {
      repeats = value;
      redraw();
    };
    return element("button", { key: label, className: "level", ariaPressed: value === repeats, onclick }, label);
  });
  return element("p", { className: "choices" }, ...buttons);
}

function recommendation(shown, entry) {
  const made = row(shown, entry, "list", [entry.sentence]);
  if (!entry.because.length) return made;
  const figure = element("figure", {});
  const why = element("summary", { key: `why ${entry.item}`, ariaLabel: `Why ${nameOf(entry)}` }, "Why");
  const draw = action(async () => {
    if (figure.firstChild) return;
    // The server escapes the titles in a picture.
    figure.innerHTML = await post("picture", { ...shown.person.question, item: entry.item, limit: 5 });
  });
  made.append(element("details", { ontoggle: draw }, why, figure));
  return made;
}

function history(shown, redraw) {
  const entries = [...shown.person.history.values()];
  const rows = entries
    .slice(0, showsAll ? undefined : HISTORY_AT_FIRST)
    .map((entry) => row(shown, entry, "history", [whatWasDone(entry, shown.about), day(entry.time)]));
  const onclick = () => {
    showsAll = true;
    redraw();
  };
  const more = rows.length < entries.length && element("button", { className: "level", onclick }, "Show all");
  const heading = `${shown.about.scale ? "Ratings" : "History"} (${number(entries.length)})`;
  return section(heading, list("history", rows, "Nothing yet."), more);
}
