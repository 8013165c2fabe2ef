// One click is one change, and each change can be undone.

import { byId, showProblem } from "./dom.js";

const DOUBLE_CLICK = { milliseconds: 500, pixels: 8 };

const made = []; // {description, undo}, oldest first
let queue = Promise.resolve();
let lastClick = null;
let redraw;

export function afterEachChange(callback) {
  redraw = callback;
}

/** Make a change in its turn. `make` gives the function that undoes it. */
export function change(click, description, make) {
  lastClick = { x: click.clientX, y: click.clientY, at: click.timeStamp, key: click.currentTarget.dataset.key };
  inTurn(async () => {
    made.push({ description, undo: await make() });
    announce(`${description}.`);
  });
}

export function forgetChanges() {
  made.length = 0;
  announce("");
}

function inTurn(work) {
  queue = queue
    .then(() => showProblem(null))
    .then(work)
    .then(() => redraw())
    .catch(showProblem);
}

function announce(text) {
  byId("notice").firstElementChild.textContent = text;
  byId("undo").hidden = !made.length;
}

byId("undo").onclick = (click) => {
  if (click.detail > 1) return;
  inTurn(async () => {
    if (!made.length) return;
    const isTooLate = (await made.at(-1).undo()) === false;
    announce(`${isTooLate ? "An export already has this, so it stays" : "Undone"}: ${made.pop().description}.`);
  });
};

// After a change the rows move, so the second half of a double click would hit another item.
function dropSecondClick(click) {
  if (!lastClick || !click.detail) return;
  const isNear = Math.hypot(click.clientX - lastClick.x, click.clientY - lastClick.y) < DOUBLE_CLICK.pixels;
  const isSoon = click.timeStamp - lastClick.at < DOUBLE_CLICK.milliseconds;
  const hasMoved = click.target.closest("[data-key]")?.dataset.key !== lastClick.key;
  if (isNear && (click.detail > 1 || (isSoon && hasMoved))) {
    click.stopPropagation();
    click.preventDefault();
  }
}

document.addEventListener("click", dropSecondClick, { capture: true });
// A key that is held down repeats, as a double click does.
document.addEventListener("keydown", (press) => press.repeat && press.key === "Enter" && press.preventDefault());
