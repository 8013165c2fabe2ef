// What is shown stands in the address, such as #user=ada&item=Dune, so links and Back work.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of another view, for the same user and model unless they are given. */
export function address(changes = {}) {
  const { user, model } = route();
  const parts = Object.entries({ model, user, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}
