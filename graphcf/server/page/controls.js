// The buttons with which the person who is shown rates an item, or takes one more of it.

import { change } from "./changes.js";
import { element } from "./dom.js";
import { capital, hasStars, levels, nameOf, whatWasDone } from "./words.js";

const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

/** `shown` is {person, about, overview}. `place` tells an item's controls in two lists apart. */
export function controls(shown, entry, place) {
  const { person, about } = shown;
  const name = nameOf(entry);
  const had = person.history.get(entry.item);
  if (!person.canChange) return null;

  const button = (text, label, outcome, make) =>
    element(
      "button",
      {
        key: `${place} ${entry.item} ${text === "×" ? "remove" : about.scale ? label : "add"}`,
        ariaLabel: `${name}: ${label}`,
        onclick: (click) => change(click, `${name}: ${outcome} for ${person.name}`, make),
      },
      text,
    );

  const buttons = about.scale ? ratingButtons(shown, entry, button) : [countButton(shown, entry, button)];
  if (had) {
    const remove = button("×", "remove", `removed (was ${whatWasDone(had, about)})`, () => person.set(entry, null));
    buttons.push(Object.assign(remove, { className: "remove", title: "Remove" }));
  }
  return toolbar(name, buttons);
}

function ratingButtons({ person, about, overview }, entry, button) {
  const had = person.history.get(entry.item);
  const rating = had?.verb in about.event_types ? undefined : had?.rating;
  const offered = levels(about, overview.levels);
  return offered.map(([value, label]) => {
    const made = button(hasStars(about) ? "" : label, label, label, () => person.set(entry, value));
    const half = offered.length < 10 ? "whole" : Number.isInteger(value) ? "right" : "left";
    made.className = hasStars(about) ? `star ${half} ${value <= rating ? "filled" : ""}` : "level";
    made.ariaPressed = value === rating;
    made.disabled = value < about.scale[0]; // the first half of a star on a scale from 1
    made.title = label;
    return made;
  });
}

function countButton({ person, about }, entry, button) {
  const had = person.history.get(entry.item);
  const label = had && (had.verb ?? about.verb) === about.verb ? `${about.verb} one more` : about.verb;
  const made = button(`+ ${capital(label)}`, label, `${about.verb} one`, () => person.addOne(entry));
  return Object.assign(made, { className: "level" });
}

/** One stop for the Tab key, within which the arrows move. */
function toolbar(name, buttons) {
  const usable = buttons.filter((one) => !one.disabled);
  const stopAt = (chosen) => usable.forEach((one) => (one.tabIndex = one === chosen ? 0 : -1));
  stopAt(usable.find((one) => one.ariaPressed === "true") ?? usable[0]);
  const bar = element("span", { className: "controls", role: "toolbar", ariaLabel: name }, ...buttons);
  bar.addEventListener("focusin", ({ target }) => stopAt(target));
  bar.onkeydown = ({ key, target }) => usable[usable.indexOf(target) + ARROWS[key]]?.focus();
  return bar;
}
