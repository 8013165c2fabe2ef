// Whom the page shows. A user and a visitor answer the same calls.
// `history` maps each item to {item, title, rating, time, verb}, latest first.
// Each change gives back the function that undoes it, which gives false if it is too late.

import { ask, post, send } from "./api.js";

const MOST_HISTORY = 1000; // that the server takes in one request

export async function personFor(user, about) {
  const person = user ? new User(user, about) : new Visitor(about);
  await person.refresh();
  return person;
}

const latestFirst = (entries) =>
  new Map(entries.toSorted((a, b) => (b.time ?? 0) - (a.time ?? 0)).map((entry) => [entry.item, entry]));

class User {
  constructor(id, about) {
    Object.assign(this, { id, name: `user ${id}`, about, canChange: about.takes_ratings });
  }

  async refresh() {
    const isNew = (error) => (error.status === 404 ? [] : Promise.reject(error));
    this.history = latestFirst(await ask("ratings", { user: this.id, model: this.about.model }).catch(isNew));
  }

  get question() {
    return { user: this.id };
  }

  /** Set a rating, or with null remove all that the user did with the item. */
  set({ item }, rating) {
    return rating === null ? this.#change("unrate", { item }) : this.#change("rate", { item, rating });
  }

  addOne({ item }) {
    return this.#change("rate", { item });
  }

  async #change(path, { item, rating }) {
    const { headers } = await send(path, { user: this.id, item, rating }, this.about.model);
    const made = { user: this.id, item, time: Number(headers.get("Graphcf-Change-Time")) };
    return async () => (await post("undo", made, this.about.model)).undone;
  }
}

/** A visitor's picks stay in this browser, and reach the server only within questions. */
class Visitor {
  constructor(about) {
    Object.assign(this, { id: "", name: "a visitor", canChange: about.takes_history });
    this.storageKey = `picks ${location.pathname} ${about.model}`;
  }

  async refresh() {
    this.history = latestFirst(JSON.parse(localStorage.getItem(this.storageKey) ?? "[]"));
  }

  get question() {
    const latest = this.canChange ? [...this.history.values()].slice(0, MOST_HISTORY) : [];
    return { session: latest.reverse().map(({ item, rating }) => [item, rating]) };
  }

  async set({ item, title }, rating) {
    const earlier = this.history.get(item);
    await this.#keep(item, rating === null ? undefined : { item, title, rating, time: Date.now() / 1000 });
    return () => this.#keep(item, earlier);
  }

  addOne(entry) {
    return this.set(entry, (this.history.get(entry.item)?.rating ?? 0) + 1);
  }

  async #keep(item, entry) {
    await this.refresh(); // another tab may have picked something
    const others = [...this.history.values()].filter((one) => one.item !== item);
    localStorage.setItem(this.storageKey, JSON.stringify(entry ? [entry, ...others] : others));
  }
}
