// Whom the page shows. A user and a visitor answer the same calls.
// `history` maps each item to {item, title, rating, time, verb}, latest first.
// `set` and `add` give a change as {save, undo}.

import { ask, post } from "./api.js";

const MOST_HISTORY = 1000; // that the server takes in one request

let lastTime = 0;

export const personFor = (user, about) => (user ? new User(user, about) : new Visitor(about));

/** Models of the same data all take a change. */
export const postChange = (path, body, about) => post(path, body, about.shares_data ? null : about.model);

const latestFirst = (entries) =>
  new Map(entries.toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0)).map((entry) => [entry.item, entry]));

/** By the server's clock, and later than any before, so that it also names the change. */
function changeTime(about) {
  lastTime = Math.max(lastTime + 1, Math.round(Date.now() + about.clockOffset));
  return lastTime / 1000;
}

class User {
  constructor(id, about) {
    Object.assign(this, { id, name: `user ${id}`, about, canChange: about.takes_ratings });
  }

  async refresh() {
    const isNew = (error) => (error.status === 404 ? null : Promise.reject(error));
    const ratings = await ask("ratings", { user: this.id, model: this.about.model }).catch(isNew);
    this.history = latestFirst(ratings ?? []);
    this.question = ratings ? { user: this.id } : { history: [] };
  }

  /** Set a rating, or with null remove all that the user did with the item. */
  set({ item }, rating) {
    const pair = { user: this.id, item, time: changeTime(this.about) };
    const [path, body] = rating === null ? ["unrate", pair] : ["rate", { ...pair, rating }];
    return { save: () => postChange(path, body, this.about), undo: this.#undoing(pair) };
  }

  add({ item }, amount) {
    const pair = { user: this.id, item, time: changeTime(this.about) };
    const id = `page-${crypto.getRandomValues(new BigUint64Array(1))}`;
    return { save: () => postChange("events", [{ ...pair, amount, id }], this.about), undo: this.#undoing(pair) };
  }

  #undoing(pair) {
    const state = () => this.refresh().then(() => JSON.stringify(this.history.get(pair.item) ?? null));
    let before;
    let isUndone = false;
    return async () => {
      before ??= await state();
      // A rating that was sent twice may be there twice. If a reply was lost, only the state tells.
      while ((await postChange("undo", pair, this.about)).undone) isUndone = true;
      return isUndone || before !== (await state());
    };
  }
}

/** A visitor's picks stay in this browser, and reach the server only within questions. */
class Visitor {
  constructor(about) {
    Object.assign(this, { id: "", name: "a visitor", canChange: about.takes_history });
    this.storageKey = `picks ${location.pathname} ${about.shares_data ? about.models[0] : about.model}`;
  }

  refresh() {
    this.history = latestFirst(JSON.parse(localStorage.getItem(this.storageKey) ?? "[]"));
    const latest = this.canChange ? [...this.history.values()].slice(0, MOST_HISTORY) : [];
    this.question = { history: latest.reverse().map(({ item, rating }) => [item, rating]) };
  }

  set(entry, rating) {
    return this.#change(entry, () => rating);
  }

  add(entry, amount) {
    return this.#change(entry, (count = 0) => count + amount);
  }

  #change({ item, title }, newRating) {
    let earlier;
    const save = () => {
      this.refresh(); // another tab may have picked something
      earlier = this.history.get(item);
      const rating = newRating(earlier?.rating);
      this.#keep(item, rating === null ? undefined : { item, title, rating, time: Date.now() / 1000 });
    };
    return { save, undo: () => this.#keep(item, earlier) };
  }

  #keep(item, entry) {
    this.refresh();
    const others = [...this.history.values()].filter((pick) => pick.item !== item);
    localStorage.setItem(this.storageKey, JSON.stringify(entry ? [entry, ...others] : others));
  }
}
