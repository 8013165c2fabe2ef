// The address holds the whole view, such as #user=ada&item=Dune, so links, reloads and Back work.

// What is kept on the way from one view to another.
const KEPT = ["model", "user", "repeats", "where", "variety", "new_in", "pin", "boost"];

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of another view. */
export const address = (changes = {}) =>
  spell({ ...Object.fromEntries(KEPT.map((name) => [name, route()[name]])), ...changes });

/** Change a part of this view, in a step that Back takes back. */
export function go(changes) {
  location.hash = spell({ ...route(), ...changes });
}

/** Note in the address what is on the screen already. */
export const note = (changes) => history.replaceState(null, "", spell({ ...route(), ...changes }));

/** A part of the address that is a JSON object. One that was mistyped counts as empty. */
export function mapping(name) {
  try {
    return { ...JSON.parse(route()[name]) };
  } catch {
    return {};
  }
}

function spell(parts) {
  const text = (value) => (value instanceof Object ? JSON.stringify(value) : value);
  const given = Object.entries(parts).map(([name, value]) => [name, text(value)]);
  return `#${new URLSearchParams(given.filter(([, value]) => value && value !== "{}"))}`;
}
