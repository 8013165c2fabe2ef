// The options that every list on the page is asked with.

import { byId, element } from "./dom.js";

const FAMILY_CAP = 2;

const form = byId("filters").querySelector("form");
let tests = []; // each gives [attribute, what it must be], or nothing
let variety;

export function filters() {
  const where = Object.fromEntries(tests.map((test) => test()).filter(Boolean));
  return { where, ...(variety.checked && { variety: FAMILY_CAP }) };
}

export function offerFilters(attributes, redraw) {
  const fields = attributes.filter((one) => one.values.length || one.min !== null).map(field);
  tests = fields.map(({ test }) => test);
  variety = element("input", { type: "checkbox" });
  form.replaceChildren(
    ...fields.map(({ control }) => control),
    element("label", { className: "check" }, variety, "Few near-duplicates"),
    element("button", { type: "reset", className: "level" }, "Clear"),
  );
  form.onchange = () => {
    countFilters();
    redraw();
  };
  form.onreset = () => setTimeout(form.onchange); // the fields are cleared after this event
  form.onsubmit = (event) => event.preventDefault();
  countFilters();
}

function countFilters() {
  const count = Object.keys(filters().where).length + variety.checked;
  byId("filters").querySelector("summary").textContent = count ? `Filters (${count})` : "Filters";
}

function field({ name, values, min, max }) {
  if (values.length) {
    const options = values.toSorted().map((value) => element("option", { value }, value));
    const select = element("select", { ariaLabel: name }, element("option", { value: "" }, "Any"), ...options);
    return { control: element("label", {}, name, select), test: () => select.value && [name, select.value] };
  }
  const end = (word, placeholder) =>
    element("input", { type: "number", step: "any", placeholder, ariaLabel: `${name} ${word}` });
  const [low, high] = [end("from", min), end("to", max)];
  const bound = (input) => (input.value === "" ? undefined : input.valueAsNumber);
  return {
    control: element("fieldset", {}, element("legend", {}, name), low, high),
    test: () => (low.value || high.value) && [name, { min: bound(low), max: bound(high) }],
  };
}
