// The view of an item: what is like it, what goes with it, its attributes, and hiding it.

import { ask, post } from "./api.js";
import { change } from "./changes.js";
import { controls } from "./controls.js";
import { element, facts, quiet, section } from "./dom.js";
import { filters } from "./filters.js";
import { listFrom, row } from "./lists.js";
import { capital, counted, nameOf, whatWasDone } from "./words.js";

const RULES = [
  { path: "hide", field: "hidden", set: "Hide", unset: "Show again", meaning: "No list holds it." },
  { path: "ignore", field: "ignored", set: "Ignore", unset: "Count again", meaning: "No list or reason holds it." },
];

export async function itemView(shown, item) {
  const { person, about } = shown;
  const asked = { item, ...filters() };
  const inBaskets = (entry) => row(shown, entry, "together", [`in ${counted(entry.baskets, "basket")} with it`]);
  const [details, similar, together] = await Promise.all([
    ask("item", { item }),
    listFrom(post("similar", asked), "similar", (entry) => row(shown, entry, "similar"), "Nothing is linked to it."),
    listFrom(post("together", asked), "together", inBaskets, "No basket holds it with another item."),
  ]);
  const had = person.history.get(details.item);
  const attributes = Object.entries(details.attributes).map(([name, value]) => [name, [value].flat().join(", ")]);
  return [
    element("h2", { tabIndex: -1 }, nameOf(details)),
    facts([["id", details.item], ...attributes]),
    element(
      "p",
      { className: "choices" },
      quiet(`${capital(person.name)}: ${had ? whatWasDone(had, about) : "nothing yet"}`, "span"),
      controls(shown, details, "item"),
    ),
    rules(details, about),
    element(
      "div",
      { className: "columns even" },
      section("Similar", similar),
      together && section(about.scale ? "Often together" : `${capital(about.verb)} together`, together),
    ),
  ];
}

function rules(details, about) {
  const buttons = RULES.map(({ path, field, set, unset }) => {
    const isSet = details[field];
    const send = (value) => post(path, { items: [details.item], [field]: value }, about.model);
    const make = () => send(!isSet).then(() => () => send(isSet));
    const onclick = (click) => change(click, `${nameOf(details)}: ${isSet ? "no longer " : ""}${field}`, make);
    return element("button", { key: path, className: "level", onclick }, isSet ? unset : set);
  });
  const state = RULES.findLast(({ field }) => details[field])?.meaning;
  const help = about.takes_ratings ? "Hide keeps it out of lists. Ignore keeps it out of reasons too." : "";
  return element("p", { className: "choices" }, ...(about.takes_ratings ? buttons : []), quiet(state ?? help, "span"));
}
