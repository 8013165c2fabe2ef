import { element } from "./dom.js";

/** What `call` gives. For as long as the server refuses it, ask for the token. */
export async function unlocked(call) {
  const input = element("input", { type: "password", autocomplete: "current-password", required: true });
  const verdict = element("p", { role: "alert" });
  const label = element("label", {}, "This server needs its token ", input);
  const form = element("form", { id: "unlock" }, label, element("button", {}, "Open"), verdict);
  form.onsubmit = (event) => event.preventDefault();
  try {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        if (error.status !== 401) throw error;
      }
      verdict.textContent = sessionStorage.getItem("token") ? "That token is wrong." : "";
      sessionStorage.removeItem("token");
      if (!form.isConnected) document.querySelector("main").prepend(form);
      input.select();
      await new Promise((resolve) => form.addEventListener("submit", resolve, { once: true }));
      sessionStorage.setItem("token", input.value.trim());
    }
  } finally {
    form.remove();
  }
}
