// The view of a user or a visitor: their list with its reasons, and all that they did.

import { button, choices, element, quiet, section } from "./dom.js";
import { askedList, list, row } from "./lists.js";
import { personalOptions } from "./options.js";
import { go, route } from "./route.js";
import { why } from "./why.js";
import { capital, day, number, whatWasDone } from "./words.js";

const HISTORY_AT_FIRST = 20;
const MORE_HISTORY = 200;
const SLOTS = [
  ["New to them", false],
  ["Next basket", true],
  ["Buy again", "only"],
];

export async function userView(shown) {
  const { person, about } = shown;
  const question = personalOptions(shown);
  const toRow = (entry) => row(shown, entry, "list", [entry.sentence], why(shown, entry, "list", "Why"));
  const recommended = await askedList(shown, "list", "recommend", question, toRow, "Nothing to recommend.");
  const slots = SLOTS.map(([label, repeats]) =>
    button(label, label, () => go({ repeats }), { ariaPressed: repeats === question.repeats }),
  );
  return [
    element("h2", { tabIndex: -1 }, capital(person.name)),
    hint(shown),
    element(
      "div",
      { className: "columns" },
      section("Recommended", question.user && !about.scale && choices(...slots), recommended),
      history(shown),
    ),
  ];
}

function hint({ person, about }) {
  if (person.id) return !person.history.size && quiet("Nothing is known of this id, so it gets what is popular.");
  if (!about.takes_history) return quiet(`${about.method} links known users, so enter a user's id.`);
  return quiet("Enter a user's id, or pick a few items. A visitor's picks stay in this browser.");
}

function history(shown) {
  const { person, about } = shown;
  const entries = [...person.history.values()];
  // The time is that of the pair's latest event, which may be a click after the purchase.
  const when = ({ time }) => day(time) && `last activity ${day(time)}`.replaceAll(" ", "\u00a0");
  const toRow = (entry) => row(shown, entry, "history", [whatWasDone(entry, about), when(entry)]);
  const length = parseInt(route().history) || HISTORY_AT_FIRST;
  const heading = `${about.scale ? "Ratings" : "History"} (${number(entries.length)})`;
  return section(heading, list("history", entries, length, toRow, "Nothing yet.", MORE_HISTORY));
}
