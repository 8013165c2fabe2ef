// Titles and ids reach the page only as text nodes.

let failedAction = null;

export const byId = (id) => document.getElementById(id);

/** A `key` names an element from one drawing to the next, so that it keeps the focus. */
export function element(tag, properties, ...children) {
  const { key, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  if (key) made.dataset.key = key;
  made.append(...children.filter(Boolean));
  return made;
}

export const quiet = (text, tag = "p") => element(tag, { className: "quiet" }, text);

export const section = (heading, ...children) => element("section", {}, element("h3", {}, heading), ...children);

export const choices = (...children) => element("p", { className: "choices" }, ...children);

export const button = (text, key, onclick, properties = {}) =>
  element("button", { type: "button", className: "level", key, onclick, ...properties }, text);

export function facts(entries) {
  const rows = entries.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, ...rows);
}

export const byKey = (key) => key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** Replace what a part holds. The focus stays on its element or, if that has gone, at its place. */
export function fill(part, ...children) {
  const focused = part.contains(document.activeElement) && document.activeElement;
  const row = focused && focused.closest("ol[id] > li");
  const place = row && { list: row.parentElement.id, at: [...row.parentElement.children].indexOf(row) };
  part.replaceChildren(...children.filter(Boolean));
  if (!focused) return;
  const same = byKey(focused.dataset.key);
  if (same && focused.matches("input")) same.value = focused.value;
  const rows = place ? [...(byId(place.list)?.children ?? [])] : [];
  const next = (rows[place?.at] ?? rows.at(-1))?.querySelector("a");
  (same ?? next ?? part.querySelector("h2, a, button"))?.focus({ preventScroll: true });
}

/** Wrap some work so that its failure shows until it succeeds, and so that it can tell when it is overtaken. */
export function action(work) {
  let runs = 0;
  return async (...given) => {
    const run = ++runs;
    try {
      await work(() => run !== runs, ...given);
      if (run === runs && failedAction === work) showProblem(null);
    } catch (error) {
      if (run !== runs) return;
      showProblem(error);
      failedAction = work;
    }
  };
}

export function showProblem(error) {
  byId("problem").firstElementChild.textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}
