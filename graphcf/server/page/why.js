// Why an item is in the person's list, or why not, and the two ways to move it up.

import { post } from "./api.js";
import { action, button, choices, element, fill, quiet } from "./dom.js";
import { BOOST, personalOptions, setEntry } from "./options.js";
import { mapping, note, route } from "./route.js";
import { nameOf, number } from "./words.js";

const REASONS = 5;
const HELP = "Neither is stored, and neither overrides a filter or brings back what they have.";

/** A part that asks for the explanation once it is opened. */
export function why(shown, entry, place, label) {
  const key = `${place} ${entry.item}`;
  const answer = element("div", {});
  const summary = element("summary", { key: `why ${key}`, ariaLabel: `${label}: ${nameOf(entry)}` }, label);
  const details = element("details", { open: route().why === key }, summary, answer, pinAndBoost(entry, key));
  const draw = action(async () => {
    const [sentence, picture] = await Promise.all([place !== "list" && verdict(shown, entry), paths(shown, entry)]);
    fill(answer, sentence, picture);
  });
  details.ontoggle = () => {
    if (details.open || route().why === key) note({ why: details.open && key });
    if (details.open && !answer.firstChild) draw();
  };
  return details;
}

const explained = (path, shown, { item }) =>
  post(path, { ...personalOptions(shown), item, limit: REASONS }, shown.about.model);

async function verdict(shown, entry) {
  const { sentence, rank } = await explained("explain", shown, entry);
  return element(
    "p",
    { className: "verdict" },
    rank && element("b", {}, `No. ${number(rank)} in the list. `),
    sentence,
  );
}

// The server escapes the titles in a picture.
const paths = async (shown, entry) => element("figure", { innerHTML: await explained("picture", shown, entry) });

function pinAndBoost({ item }, key) {
  const toggle = (option, text, value) => {
    const isSet = Object.hasOwn(mapping(option), item);
    return button(text, `${option} ${key}`, () => setEntry(option, item, isSet ? undefined : value), {
      ariaPressed: isSet,
    });
  };
  const taken = Object.values(mapping("pin"));
  let rank = 1;
  while (taken.includes(rank)) rank++;
  return choices(toggle("pin", "Pin", rank), toggle("boost", `Boost × ${BOOST}`, BOOST), quiet(HELP, "span"));
}
