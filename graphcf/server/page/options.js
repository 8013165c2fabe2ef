// The options of the lists, as the address gives them, and the form that sets them.

import { ask } from "./api.js";
import { button, byId, choices, element, fill } from "./dom.js";
import { go, mapping, route } from "./route.js";
import { nameOf } from "./words.js";

export const BOOST = 2;
const FAMILY_CAP = 2;

const form = byId("filters").querySelector("form");
let fields = []; // {control, show}

/** What every list takes. */
export const listOptions = () => ({
  where: mapping("where"),
  boost: mapping("boost"),
  ...(route().variety && { variety: FAMILY_CAP }),
});

/** What the person's own list is asked with, and so are its explanations. */
export function personalOptions({ person, about }) {
  const { repeats, new_in } = route();
  const again = person.question.user && !about.scale && { only: "only", true: true }[repeats];
  return { ...person.question, ...listOptions(), pin: mapping("pin"), new_in, repeats: again || false };
}

export const isFiltered = () => Object.keys(mapping("where")).length > 0;

/** Set one entry of `where`, `pin` or `boost`, or with undefined remove it. */
export const setEntry = (option, name, value) => go({ [option]: { ...mapping(option), [name]: value } });

export function offerOptions(attributes) {
  const categories = attributes.filter(({ values }) => values.length);
  const variety = element("input", { type: "checkbox", onchange: () => go({ variety: variety.checked }) });
  const names = categories.map(({ name }) => name);
  fields = [
    ...attributes.flatMap((attribute) => (attribute.values.length ? category(attribute) : range(attribute))),
    ...(names.length
      ? [
          select(
            "Only what is new in",
            names,
            () => route().new_in,
            (new_in) => go({ new_in }),
            "Off",
          ),
        ]
      : []),
    {
      control: element("label", { className: "check" }, variety, "Few near-duplicates"),
      show: () => (variety.checked = Boolean(route().variety)),
    },
  ];
  form.replaceChildren(...fields.map(({ control }) => control));
  form.onsubmit = (event) => event.preventDefault();
}

function select(label, values, chosen, choose, unset = "Any") {
  const options = values.map((value) => element("option", { value }, value));
  const input = element("select", { ariaLabel: label }, element("option", { value: "" }, unset), ...options);
  input.onchange = () => choose(input.value || undefined);
  return { control: element("label", {}, label, input), show: () => (input.value = chosen() ?? "") };
}

const category = ({ name, values }) =>
  select(
    name,
    values.toSorted(),
    () => mapping("where")[name],
    (value) => setEntry("where", name, value),
  );

function range({ name, min, max }) {
  if (min === null) return [];
  const end = (word, placeholder) =>
    element("input", { type: "number", step: "any", placeholder, ariaLabel: `${name} ${word}` });
  const ends = Object.entries({ min: end("from", min), max: end("to", max) });
  const onchange = () => {
    const given = ends.filter(([, input]) => input.value).map(([bound, input]) => [bound, input.valueAsNumber]);
    setEntry("where", name, given.length ? Object.fromEntries(given) : undefined);
  };
  const show = () =>
    ends.forEach(([bound, input]) => input.matches(":focus") || (input.value = mapping("where")[name]?.[bound] ?? ""));
  return {
    control: element("fieldset", { onchange }, element("legend", {}, name), ...ends.map(([, input]) => input)),
    show,
  };
}

/** Make the form agree with the address, and list the options that are in force. */
export async function showOptions(overtaken) {
  fields.forEach(({ show }) => show());
  const { variety, new_in } = route();
  const titled = (item) => ask("item", { item }).then(nameOf, () => item);
  const pinChip = async ([item, rank]) => chip(`${await titled(item)} pinned at ${rank}`, () => setEntry("pin", item));
  const boostChip = async ([name, factor]) => {
    const values = factor instanceof Object && Object.entries(factor).map(([value, gain]) => `${value} × ${gain}`);
    return chip(values ? `${name}: ${values.join(", ")}` : `${await titled(name)} × ${factor}`, () =>
      setEntry("boost", name),
    );
  };
  const chips = await Promise.all([
    ...Object.entries(mapping("where")).map(filterChip),
    ...Object.entries(mapping("pin")).map(pinChip),
    ...Object.entries(mapping("boost")).map(boostChip),
    new_in && chip(`New in ${new_in}`, () => go({ new_in: null })),
    variety && chip("Few near-duplicates", () => go({ variety: null })),
  ]);
  if (!overtaken()) fill(byId("chips"), chips.some(Boolean) && choices(...chips));
}

function filterChip([name, test]) {
  const remove = () => setEntry("where", name);
  if (typeof test === "object")
    return chip(
      `${name}: ${Object.entries(test ?? {})
        .map((bound) => bound.join(" "))
        .join(", ")}`,
      remove,
    );
  const boost = () =>
    go({
      where: { ...mapping("where"), [name]: undefined },
      boost: { ...mapping("boost"), [name]: { [test]: BOOST } },
    });
  return chip(`${name}: ${test}`, remove, button("Boost instead", `boost ${name}`, boost, { className: "link" }));
}

const chip = (text, remove, other) =>
  element(
    "span",
    { className: "chip" },
    text,
    other,
    button("×", text, remove, { className: "remove", ariaLabel: `Clear ${text}` }),
  );
