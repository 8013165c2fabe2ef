// Titles and ids reach the page only as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const { key, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  if (key) made.dataset.key = key;
  made.append(...children.filter(Boolean));
  return made;
}

export const quiet = (text, tag = "p") => element(tag, { className: "quiet" }, text);

export const section = (heading, ...children) => element("section", {}, element("h3", {}, heading), ...children);

export function facts(entries) {
  const rows = entries.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, ...rows);
}

/** Replace what a part holds. The focus moves to the new element with the same `key`. */
export function fill(part, ...children) {
  const hadFocus = part.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  part.replaceChildren(...children.filter(Boolean));
  if (!hadFocus) return;
  const successor = [...part.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  (successor ?? part.querySelector("h2, h3, a"))?.focus({ preventScroll: true });
}

/** Wrap some work so that its failure is shown, and so that it can tell when it is overtaken. */
export function action(work) {
  let runs = 0;
  return async (...given) => {
    const run = ++runs;
    try {
      await work(() => run !== runs, ...given);
    } catch (error) {
      if (run === runs) showProblem(error);
    }
  };
}

export function showProblem(error) {
  byId("problem").textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}
