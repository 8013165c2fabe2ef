// The view of an item: its attributes, its links, what goes with it, and hiding it.

import { ask } from "./api.js";
import { change } from "./changes.js";
import { controls } from "./controls.js";
import { button, choices, element, facts, quiet, section } from "./dom.js";
import { neighbourhood } from "./graph.js";
import { askedList, row } from "./lists.js";
import { listOptions } from "./options.js";
import { postChange } from "./people.js";
import { why } from "./why.js";
import { capital, counted, nameOf, whatWasDone } from "./words.js";

const RULES = [
  { path: "hide", field: "hidden", set: "Hide", unset: "Show again", meaning: "No list holds it." },
  { path: "ignore", field: "ignored", set: "Ignore", unset: "Count again", meaning: "No list or reason holds it." },
];

export async function itemView(shown, item) {
  const { person, about } = shown;
  const question = { item, ...listOptions() };
  const inBaskets = (entry) => row(shown, entry, "together", [`in ${counted(entry.baskets, "basket")} with it`]);
  const details = await ask("item", { item });
  const [graph, similar, together] = await Promise.all([
    neighbourhood(shown, details),
    askedList(
      shown,
      "similar",
      "similar",
      question,
      (entry) => row(shown, entry, "similar"),
      "Nothing is linked to it.",
    ),
    askedList(shown, "together", "together", question, inBaskets, "Nothing is often in a basket with it."),
  ]);
  const had = person.history.get(details.item);
  const attributes = Object.entries(details.attributes).map(([name, value]) => [name, [value].flat().join(", ")]);
  const state = quiet(`${capital(person.name)}: ${had ? whatWasDone(had, about) : "nothing yet"}`, "span");
  return [
    element("h2", { tabIndex: -1 }, nameOf(details)),
    element(
      "div",
      { className: "columns even" },
      facts([["id", details.item], ...attributes]),
      element(
        "div",
        {},
        choices(state, controls(shown, details, "item")),
        why(shown, details, "item", "Why, or why not"),
        rules(details, about),
      ),
    ),
    graph,
    element(
      "div",
      { className: "columns even" },
      similar && section("Similar", similar),
      together && section(about.scale ? "Often together" : `${capital(about.verb)} together`, together),
    ),
  ];
}

function rules(details, about) {
  const buttons = RULES.map(({ path, field, set, unset }) => {
    const isSet = details[field];
    const send = (value) => postChange(path, { items: [details.item], [field]: value }, about);
    const description = `${nameOf(details)}: ${isSet ? "no longer " : ""}${field}`;
    return button(isSet ? unset : set, path, (click) =>
      change(click, description, { save: () => send(!isSet), undo: () => send(isSet) }),
    );
  });
  const state = RULES.findLast(({ field }) => details[field])?.meaning;
  const help = about.takes_ratings ? "Hide keeps it out of lists. Ignore keeps it out of reasons too." : "";
  return choices(...(about.takes_ratings ? buttons : []), quiet(state ?? help, "span"));
}
