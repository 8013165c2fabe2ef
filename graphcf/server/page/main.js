// Shows the view that the address names, for the user that it names.

import { ask } from "./api.js";
import { afterEachChange, forgetChanges } from "./changes.js";
import { action, byId, element, fill, showProblem } from "./dom.js";
import { experimentView } from "./experiment.js";
import { itemView } from "./item.js";
import { modelView } from "./model.js";
import { offerOptions, showOptions } from "./options.js";
import { personFor } from "./people.js";
import { address, go, note, route } from "./route.js";
import { drawFound } from "./search.js";
import { userView } from "./user.js";

const VIEWS = new Map([
  ["model", modelView],
  ["experiment", experimentView],
]);

let served = null; // {model, about, overview}
let shown = null; // and the person, once their view is drawn
let drawnPlace = null; // which view that is

async function open(model) {
  const about = await ask("about");
  about.clockOffset = 1000 * about.now - Date.now();
  return { model, about, overview: await ask("overview") };
}

function offer({ about, overview }) {
  offerOptions(overview.attributes);
  fill(byId("models"), ...about.models.map((name) => element("option", { selected: name === about.model }, name)));
  byId("models").hidden = byId("to-experiment").hidden = about.models.length < 2;
  byId("tools").hidden = false;
}

const draw = action(async (overtaken) => {
  const { model, user = "", item, view } = route();
  const place = JSON.stringify([model, user, item, view]);
  const isSamePerson = shown?.person.id === user && shown.model === model;
  if (!isSamePerson) {
    forgetChanges();
    drawFound((shown = null));
  }
  if (place !== drawnPlace) fill(byId("view"));
  byId("view").ariaBusy = true;
  showNavigation();
  if (!served || served.model !== model) {
    const opened = await open(model);
    if (overtaken()) return;
    offer((served = opened));
  }
  const now = { ...served, person: personFor(user, served.about) };
  await Promise.all([now.person.refresh(), showOptions(overtaken)]);
  const parts = await (item ? itemView(now, item) : (VIEWS.get(view) ?? userView)(now));
  if (overtaken()) return;
  showProblem(null);
  fill(byId("view"), ...parts);
  byId("view").ariaBusy = false;
  byId("filters").hidden = byId("chips").hidden = view === "experiment";
  if (isSamePerson && place !== drawnPlace) byId("view").querySelector("h2").focus();
  [shown, drawnPlace] = [now, place];
  drawFound(shown);
  allowChanges();
});

function showNavigation() {
  const { item, view = "user" } = route();
  for (const name of ["user", ...VIEWS.keys()]) {
    const href = address({ view: VIEWS.has(name) && name });
    Object.assign(byId(`to-${name}`), { href, ariaCurrent: !item && view === name ? "page" : null });
  }
}

function navigate() {
  const { user = "", search = "" } = route();
  byId("user").value = user;
  byId("search").value = search;
  draw();
  allowChanges();
}

// While the box holds another id than the one that is shown, a click could go to the wrong user.
function allowChanges() {
  const typed = byId("user").value.trim();
  const isPending = Boolean(shown) && typed !== shown.person.id;
  byId("shown").inert = isPending;
  byId("pending").textContent = isPending ? `Press Enter to show ${typed || "a visitor"}.` : "";
}

const offerUsers = action(async (overtaken) => {
  if (!served.about.shows_users) return;
  const ids = await ask("users", { search: byId("user").value, n: 20 });
  if (!overtaken()) fill(byId("users"), ...ids.map((value) => element("option", { value })));
});

function showTypedUser(event) {
  event.preventDefault();
  const user = byId("user").value.trim();
  if (user !== (route().user ?? "")) location.hash = address({ user });
  else if (!shown) draw();
}

byId("user").oninput = () => {
  allowChanges();
  offerUsers();
};
byId("search").oninput = () => {
  note({ search: byId("search").value, results: null });
  drawFound(shown);
};
byId("who").onsubmit = byId("user").onchange = showTypedUser;
byId("models").onchange = () => go({ model: byId("models").value });
byId("again").onclick = draw;
afterEachChange(draw);
window.onhashchange = navigate;
navigate();
