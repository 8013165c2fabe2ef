// The server's token, which is kept until the tab is closed.

import { element } from "./dom.js";

let asking = null;

export const token = () => sessionStorage.getItem("token");

/** Wait until a token is typed. All calls that were refused meanwhile wait at one form. */
export const askForToken = () => (asking ??= new Promise(showForm));

function showForm(resolve) {
  const input = element("input", { type: "password", autocomplete: "current-password", required: true });
  const label = element("label", {}, "This server needs its token ", input);
  const verdict = token() && element("p", { role: "alert" }, "That token is wrong.");
  const form = element("form", { id: "unlock" }, label, element("button", {}, "Open"), verdict);
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", input.value.trim());
    form.remove();
    asking = null;
    resolve();
  };
  document.querySelector("main").prepend(form);
  input.focus();
}
