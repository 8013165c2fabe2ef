// Titles and ids reach the page only as text nodes; the server escapes those in a picture.

const MOST_RATINGS_SHOWN = 40;

const $ = (id) => document.getElementById(id);
const nameOf = (entry) => entry.title || entry.item;

let about; // what the server can do
let token = sessionStorage.getItem("token");
let user = ""; // empty for a visitor, whose ratings stay on this page
let rated = new Map(); // item → {item, title, rating}
let found = [];
let earlier = null; // the listed items before the last rating

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const reply = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  const text = await reply.text();
  const isJson = reply.headers.get("Content-Type")?.includes("json");
  // Ids are taken as they are spelled, since a long one would be rounded as a number.
  const isId = (key, value) => typeof value === "number" && (key === "item" || path.startsWith("users"));
  const content = isJson
    ? JSON.parse(text, (key, value, spelled) => (isId(key, value) ? spelled?.source ?? `${value}` : value))
    : text;
  if (!reply.ok) throw Object.assign(new Error(content.detail ?? text), { status: reply.status });
  return content;
}

// Wraps an action so that its failure is shown, and so that it can tell when it is overtaken.
function action(work) {
  let runs = 0;
  return async (...given) => {
    const run = ++runs;
    try {
      $("problem").hidden = true;
      await work(() => run !== runs, ...given);
    } catch (error) {
      if (error.status === 401) $("unlock").hidden = false;
      if (error.status === 401 && !token) return;
      $("problem").textContent = error.status ? error.message : `The server did not answer (${error.message}).`;
      $("problem").hidden = false;
    }
  };
}

function levels() {
  if (!about.scale) return [[1, "Add"]];
  if (about.words.length) return about.words.map((word, at) => [at + 1, word]);
  const [low, high] = about.scale;
  if (about.kind === "binary") return [[low, "No"], [high, "Yes"]];
  if (high === 5 && low >= 0 && low <= 1) return [1, 2, 3, 4, 5].map((stars) => [stars, "★"]);
  const steps = Number.isInteger(high - low) && high - low >= 4 && high - low <= 10 ? high - low : 4;
  return Array.from({ length: steps + 1 }, (_, at) => {
    const value = at === steps ? high : low + (at * (high - low)) / steps;
    return [value, `${+value.toPrecision(3)}`];
  });
}

function ratingButtons(entry) {
  const rating = rated.get(entry.item)?.rating;
  const has = rating !== undefined;
  const disabled = Boolean(user) && !about.takes_ratings;
  const button = (className, text, ariaLabel, value) =>
    element("button", { className, disabled, ariaLabel, onclick: () => rate(entry, value) }, text);
  // A count is only shown, so that a click cannot set forty purchases back to one.
  const offered = has && !about.scale ? [] : levels();
  const buttons = offered.map(([value, text]) => {
    const isStar = text === "★";
    const made = button(isStar ? "star" : "level", text, `${nameOf(entry)}: ${isStar ? value : text}`, value);
    made.ariaPressed = value === rating;
    made.style.setProperty("--filled", `${has ? 100 * Math.min(Math.max(rating - value + 1, 0), 1) : 0}%`);
    return made;
  });
  const unshown = has && !offered.some(([value, text]) => text === "★" || value === rating);
  const amount = unshown && element("span", { className: "quiet" }, `${+rating.toFixed(2)}${about.scale ? "" : "×"}`);
  const remove = has && button("remove", "×", `${nameOf(entry)}: remove`, null);
  return element("span", { className: "levels" }, amount, ...buttons, remove);
}

function showRatings() {
  const row = (entry) => element("li", {}, element("span", { className: "name" }, nameOf(entry)), ratingButtons(entry));
  const nothing = $("search").value.trim() && !found.length ? [element("li", { className: "quiet" }, "No such title")] : [];
  $("found").replaceChildren(...found.map(row), ...nothing);
  $("rated").replaceChildren(...[...rated.values()].slice(0, MOST_RATINGS_SHOWN).map(row));
  const cut = rated.size > MOST_RATINGS_SHOWN ? ` (${MOST_RATINGS_SHOWN} of ${rated.size})` : "";
  $("rated-heading").textContent = rated.size ? `Your ratings${cut}` : "";
}

function asker() {
  if (user && rated.size) return { user };
  return { history: Object.fromEntries([...rated.values()].map((entry) => [entry.item, entry.rating])) };
}

const unfold = action(async (overtaken, row, entry) => {
  const wasOpen = row.querySelector("figure");
  const svg = wasOpen ? "" : await ask("picture", { ...asker(), item: entry.item });
  if (overtaken()) return;
  document.querySelector("figure")?.remove();
  for (const button of document.querySelectorAll(".open")) button.ariaExpanded = svg !== "" && row.contains(button);
  if (svg) row.append(element("figure", { innerHTML: svg }));
});

function listRow(entry, at) {
  const before = earlier?.filter((item) => !rated.has(item)).indexOf(entry.item);
  const move = before === -1 ? "new" : before > at && `↑ ${before - at}`;
  const open = element(
    "button",
    { className: "open", disabled: entry.fallback, onclick: () => unfold(row, entry) },
    element("span", { className: "rank" }, `${at + 1}`),
    element("span", {}, element("b", {}, nameOf(entry)), move && element("span", { className: "moved" }, move)),
    element("span", { className: "quiet" }, entry.sentence),
  );
  const row = element("li", {}, open, ratingButtons(entry));
  return row;
}

function hint() {
  if (user) return rated.size ? "" : "This id has no ratings yet. Rate something to begin.";
  if (!about.takes_history) return `${about.method} links known users: enter a user's id.`;
  return rated.size ? "" : "Enter a user's id, or rate a few titles as a visitor. A visitor's ratings are not stored.";
}

const showList = action(async (overtaken) => {
  showRatings();
  const question = asker();
  const { items } = question.user || about.takes_history ? await ask("recommend", question) : { items: [] };
  if (overtaken()) return;
  $("list-heading").textContent = `Recommended for ${user || "a visitor"}`;
  $("hint").textContent = hint() || (items.length ? "" : "Nothing is left to recommend.");
  $("hint").hidden = !$("hint").textContent;
  $("list").replaceChildren(...items.map(listRow));
  earlier = items.map((entry) => entry.item);
  $("list").querySelector(".open:enabled")?.click();
});

const rate = action(async (_, { item, title }, rating) => {
  const rater = user;
  if (user) await (rating === null ? ask("unrate", { user, item }) : ask("rate", { user, item, rating }));
  if (user !== rater) return;
  if (rating === null) rated.delete(item);
  else rated = new Map([...(rated.has(item) ? [] : [[item]]), ...rated]).set(item, { item, title, rating });
  await showList();
});

const start = action(async (overtaken) => {
  const wanted = new URLSearchParams(location.hash.slice(1)).get("user") ?? "";
  about = await ask("about");
  const isNew = (error) => (error.status === 404 ? [] : Promise.reject(error));
  const ratings = wanted ? await ask(`ratings?${new URLSearchParams({ user: wanted })}`).catch(isNew) : [];
  if (overtaken()) return;
  [user, earlier, rated] = [wanted, null, new Map(ratings.map((entry) => [entry.item, entry]))];
  $("user").value = user;
  $("method").textContent = about.method;
  $("unlock").hidden = true;
  document.querySelector("main").hidden = false;
  await showList();
});

$("search").oninput = action(async (overtaken) => {
  const search = $("search").value.trim();
  const items = search ? await ask(`items?${new URLSearchParams({ search, n: 6 })}`) : [];
  if (overtaken()) return;
  found = items;
  showRatings();
});

$("user").onfocus = $("user").oninput = action(async (overtaken) => {
  if (!about.shows_users) return;
  const ids = await ask(`users?${new URLSearchParams({ search: $("user").value, n: 20 })}`);
  if (!overtaken()) $("users").replaceChildren(...ids.map((value) => element("option", { value })));
});

$("who").onsubmit = $("user").onchange = (event) => {
  event.preventDefault();
  location.hash = new URLSearchParams({ user: $("user").value.trim() });
};

$("unlock").onsubmit = (event) => {
  event.preventDefault();
  token = $("token").value.trim();
  sessionStorage.setItem("token", token);
  start();
};

window.onhashchange = start;
start();
