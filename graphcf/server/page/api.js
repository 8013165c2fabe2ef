// Calls to the server. Paths are relative, so that the page works under any prefix.

import { route } from "./route.js";

const ID_KEYS = new Set(["item", "user"]);

export function authorization() {
  const token = sessionStorage.getItem("token");
  // A header holds bytes, so other letters than Latin ones go as their UTF-8.
  return token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};
}

export const ask = async (path, parameters = {}) => (await call(path, parameters, {})).content;

export const post = async (path, body, model) => (await send(path, body, model)).content;

/** Gives the reply's headers too. */
export const send = (path, body, model = route().model) =>
  call(path, model ? { model } : {}, { method: "POST", body: JSON.stringify(body) });

async function call(path, parameters, request) {
  const { model } = route();
  const query = new URLSearchParams({ ...(model && { model }), ...parameters });
  const headers = { "Content-Type": "application/json", ...authorization() };
  const reply = await fetch(`${path}?${query}`, { ...request, headers }).catch(() => {
    throw new Error("The server did not answer.");
  });
  const text = await reply.text();
  const content = reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text, spellIds) : text;
  if (reply.ok) return { content, headers: reply.headers };
  throw Object.assign(new Error(content.detail ?? `The server answered ${reply.status}.`), { status: reply.status });
}

// Ids are taken as they are spelled, since a long one would be rounded as a number.
function spellIds(key, value, { source } = {}) {
  const isId = typeof value === "number" && (ID_KEYS.has(key) || /^-?\d{16,}$/.test(source));
  return isId ? (source ?? `${value}`) : value;
}
