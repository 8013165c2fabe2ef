// The buttons with which the person who is shown rates an item, or takes more of it.

import { change } from "./changes.js";
import { button, element } from "./dom.js";
import { capital, hasStars, levels, nameOf, number, whatWasDone } from "./words.js";

const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

/** `shown` is {person, about, overview}. `place` tells an item's controls in two lists apart. */
export function controls(shown, entry, place) {
  const { person, about } = shown;
  if (!person.canChange) return null;
  const name = nameOf(entry);
  const key = (control) => `${place} ${entry.item} ${control}`;
  const save = (click, outcome, made) => change(click, `${name}: ${outcome} for ${person.name}`, made);
  const parts = about.scale ? [ratingButtons(shown, entry, key, save)] : countControls(shown, entry, key, save);
  if (place === "history") {
    const done = whatWasDone(entry, about);
    const onclick = (click) => save(click, `removed (was ${done})`, person.set(entry, null));
    const text = about.scale ? "Remove" : "Remove all";
    const properties = { className: "remove", title: `${text}: ${done}`, ariaLabel: `${name}: ${text} (${done})` };
    parts.push(button(about.scale ? "×" : text, key("remove"), onclick, properties));
  }
  return element("span", { className: "controls" }, ...parts);
}

function ratingButtons({ person, about, overview }, entry, key, save) {
  const had = person.history.get(entry.item);
  const rating = had?.verb in about.event_types ? undefined : had?.rating;
  const offered = levels(about, overview.levels);
  const buttons = offered.map(([value, label]) => {
    const half = offered.length < 10 ? "whole" : Number.isInteger(value) ? "right" : "left";
    return button(hasStars(about) ? "" : label, key(label), (click) => save(click, label, person.set(entry, value)), {
      className: hasStars(about) ? `star ${half} ${value <= rating ? "filled" : ""}` : "level",
      ariaLabel: `${nameOf(entry)}: ${label}`,
      ariaPressed: value === rating,
      disabled: value < about.scale[0], // the first half of a star on a scale from 1
      title: label,
    });
  });
  return toolbar(nameOf(entry), buttons);
}

function countControls({ person, about }, entry, key, save) {
  const ariaLabel = `${nameOf(entry)}: quantity`;
  const limits = { min: 1, max: 1e6, required: true };
  const quantity = element("input", { type: "number", value: 1, ...limits, ariaLabel, key: key("quantity") });
  const onclick = (click) => {
    if (!quantity.reportValidity()) return;
    const amount = quantity.valueAsNumber;
    save(click, `${about.verb} ${number(amount)}`, { ...person.add(entry, amount), adds: true });
  };
  const add = button(`+ ${capital(about.verb)}`, key("add"), onclick, { ariaLabel: `${nameOf(entry)}: ${about.verb}` });
  quantity.onkeydown = (press) => void (press.key === "Enter" && !press.repeat && add.click());
  return [quantity, add];
}

/** One stop for the Tab key, within which the arrows move. */
function toolbar(name, buttons) {
  const usable = buttons.filter((level) => !level.disabled);
  const stopAt = (chosen) => usable.forEach((level) => (level.tabIndex = level === chosen ? 0 : -1));
  stopAt(usable.find((level) => level.ariaPressed === "true") ?? usable[0]);
  const bar = element("span", { className: "levels", role: "toolbar", ariaLabel: name }, ...buttons);
  bar.addEventListener("focusin", ({ target }) => stopAt(target));
  bar.onkeydown = ({ key, target }) => usable[usable.indexOf(target) + ARROWS[key]]?.focus();
  return bar;
}
