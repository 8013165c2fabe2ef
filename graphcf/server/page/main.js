// Shows the view that the address names, for the user that it names.

import { ask } from "./api.js";
import { afterEachChange, forgetChanges } from "./changes.js";
import { action, byId, element, fill, showProblem } from "./dom.js";
import { offerFilters } from "./filters.js";
import { itemView } from "./item.js";
import { modelView } from "./model.js";
import { personFor } from "./people.js";
import { address, route } from "./route.js";
import { clearSearch, drawFound } from "./search.js";
import { unlocked } from "./unlock.js";
import { userView } from "./user.js";

let served = null; // {about, overview}
let shown = null; // and the person, once their view is drawn

async function open(model) {
  const about = await unlocked(() => ask("about"));
  served = { model, about, overview: await ask("overview") };
  offerFilters(served.overview.attributes, redraw);
  fill(byId("models"), ...about.models.map((name) => element("option", { selected: name === about.model }, name)));
  byId("models").hidden = about.models.length < 2;
  byId("tools").hidden = byId("filters").hidden = false;
}

async function draw(overtaken) {
  const { item, view } = route();
  const now = { ...served, person: shown?.person ?? (await personFor(route().user, served.about)) };
  const parts = await (item ? itemView(now, item) : view === "model" ? modelView(now) : userView(now, redraw));
  if (overtaken()) return;
  shown = now;
  fill(byId("view"), ...parts);
  drawFound(shown);
  allowChanges();
}

const redraw = action(async (overtaken) => {
  const at = location.hash;
  await shown?.person.refresh();
  await draw(() => overtaken() || at !== location.hash);
});

const navigate = action(async (overtaken, event) => {
  const { model, user = "", item, view } = route();
  const isAnother = shown?.person.id !== user || served.model !== model;
  if (isAnother) {
    forgetChanges();
    shown = null;
    drawFound(null);
  }
  showProblem(null);
  fill(byId("view"));
  byId("user").value = user;
  Object.assign(byId("to-user"), { href: address(), ariaCurrent: item || view ? null : "page" });
  Object.assign(byId("to-model"), { href: address({ view: "model" }), ariaCurrent: view ? "page" : null });
  allowChanges();
  if (!served || served.model !== model) await open(model);
  if (!isAnother) clearSearch();
  await draw(overtaken);
  if (event && !isAnother && !overtaken()) byId("view").querySelector("h2").focus();
});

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
  else if (!shown) navigate();
}

byId("user").oninput = () => {
  allowChanges();
  offerUsers();
};
byId("who").onsubmit = byId("user").onchange = showTypedUser;
byId("models").onchange = () => (location.hash = address({ ...route(), model: byId("models").value }));
afterEachChange(redraw);
window.onhashchange = navigate;
navigate();
