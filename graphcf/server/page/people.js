// Whom the page shows. A user and a visitor answer the same calls.
// `history` maps each item to {item, title, rating, time, verb}, latest first.
// Each change gives back the function that undoes it.

import { ask, post } from "./api.js";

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
  async set({ item }, rating) {
    const earlier = this.history.get(item);
    await (rating === null ? this.#write("unrate", { item }) : this.#write("rate", { item, rating }));
    return () => this.#restore(item, earlier);
  }

  async addOne({ item }) {
    await this.#write("rate", { item });
    return () => this.#record({ item, amount: -1 });
  }

  async #restore(item, earlier) {
    const event = this.about.event_types[earlier?.verb];
    if (earlier && !event) return this.#write("rate", { item, rating: earlier.rating });
    await this.#write("unrate", { item });
    if (earlier) await this.#record({ item, event, amount: this.about.scale ? 1 : earlier.rating });
  }

  #record(event) {
    return post("events", [{ user: this.id, ...event }], this.about.model);
  }

  #write(path, change) {
    return post(path, { user: this.id, ...change }, this.about.model);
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
