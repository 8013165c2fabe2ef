// Changes are saved in the order of their clicks. Each is safe to send again, and can be undone.

import { byId, byKey } from "./dom.js";

const DOUBLE_CLICK = { milliseconds: 500, pixels: 8 };

const waiting = []; // {description, key, run}, oldest first; `run` gives what to say
const made = []; // {description, key, undo}, oldest first
let isSaving = false;
let lastClick = null;
let redraw, redrawTimer;

export function afterEachChange(callback) {
  redraw = callback;
}

/**
 * Save a change in its turn. `save` and `undo` may each be called again after a lost reply, and
 * `undo` gives false if it is too late. Only a change that `adds` counts each of several quick clicks.
 */
export function change(click, description, { save, undo, adds = false }) {
  const { key } = click.currentTarget.dataset;
  if (click.detail > 1 && !adds) return;
  lastClick = { x: click.clientX, y: click.clientY, at: click.timeStamp, key, adds };
  enqueue(description, key, async () => {
    await save();
    made.push({ description, key, undo });
    return `${description}.`;
  });
}

export function forgetChanges() {
  made.length = 0;
  if (!waiting.length) announce("");
}

function undoLast() {
  if (!made.length && !waiting.length) return;
  let last;
  enqueue("Undo", "undo", async () => {
    if (!(last ??= made.pop())) return "Nothing is left to undo.";
    const isTooLate = (await last.undo()) === false;
    if (!made.length && document.activeElement === byId("undo")) focusNear(last.key);
    return `${isTooLate ? "An export already has this, so it stays" : "Undone"}: ${last.description}.`;
  });
}

function enqueue(description, key, run) {
  // Whoever clicks again on what has failed means that change, and no further one.
  const isRetry = !isSaving && waiting.some((job) => job.key === key && job.description === description);
  if (!isRetry) waiting.push({ description, key, run });
  saveAll();
}

async function saveAll() {
  if (isSaving) return;
  isSaving = true;
  clearTimeout(redrawTimer);
  let outcome;
  while (waiting.length) {
    const { description, key, run } = waiting[0];
    announce(`Saving… ${description}`);
    byKey(key)?.classList.add("saving");
    try {
      outcome = await run();
    } catch (error) {
      const isRefused = error.status < 500 || error instanceof DOMException;
      outcome = `${isRefused ? "Not saved" : "Perhaps not saved"}: ${description}. ${error.message}`;
      if (!isRefused) break;
    } finally {
      byKey(key)?.classList.remove("saving");
    }
    waiting.shift();
  }
  isSaving = false;
  if (!waiting.length && document.activeElement === byId("retry")) focusNear(lastClick.key);
  announce(outcome);
  // The rows stay where they are for as long as one more click may follow.
  const pause = lastClick.adds ? lastClick.at + DOUBLE_CLICK.milliseconds - performance.now() : 0;
  if (!waiting.length) redrawTimer = setTimeout(redraw, pause);
}

const focusNear = (key) => (byKey(key) ?? document.querySelector("h2"))?.focus({ preventScroll: true });

function announce(text) {
  byId("notice").firstElementChild.textContent = text;
  if (isSaving) return;
  byId("retry").hidden = !waiting.length;
  byId("undo").hidden = !made.length || waiting.length > 0;
}

// After a change the rows move, so the second half of a double click would hit another item.
function dropStrayClick(click) {
  if (!lastClick || !click.detail) return;
  const isNear = Math.hypot(click.clientX - lastClick.x, click.clientY - lastClick.y) < DOUBLE_CLICK.pixels;
  const isSoon = click.detail > 1 || click.timeStamp - lastClick.at < DOUBLE_CLICK.milliseconds;
  if (isNear && isSoon && click.target.closest("[data-key]")?.dataset.key !== lastClick.key) {
    click.stopPropagation();
    click.preventDefault();
  }
}

byId("retry").onclick = () => waiting.length && saveAll();
byId("undo").onclick = (click) => click.detail > 1 || undoLast();
document.addEventListener("click", dropStrayClick, { capture: true });
document.addEventListener("keydown", (press) => {
  // A key that is held down would make change after change.
  if (press.repeat && press.key === "Enter") press.preventDefault();
  const isUndo = press.key === "z" && (press.ctrlKey || press.metaKey) && !press.shiftKey && !press.repeat;
  if (!isUndo || press.target.matches("input:not(.controls input)")) return; // that undoes the typing
  press.preventDefault();
  undoLast();
});
window.addEventListener("beforeunload", (leaving) => waiting.length && leaving.preventDefault());
