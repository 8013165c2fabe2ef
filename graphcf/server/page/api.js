// Calls to the server. Paths are relative, so that the page works under any prefix.

import { route } from "./route.js";
import { askForToken, token } from "./token.js";

const ID_KEYS = new Set(["item", "user", "source", "target"]);
const PATIENCE = 30_000; // milliseconds

export function headers() {
  // A header holds bytes, so other letters than Latin ones go as their UTF-8.
  const bearer = token() && `Bearer ${String.fromCharCode(...new TextEncoder().encode(token()))}`;
  // What the owner tries here is no part of an experiment.
  return { "Graphcf-Preview": "1", ...(bearer && { Authorization: bearer }) };
}

export const ask = (path, parameters = {}) => call(path, { model: route().model, ...parameters }, {});

/** With a `model` of null, a change goes to every model. */
export const post = (path, body, model) => call(path, { model }, { method: "POST", body: JSON.stringify(body) });

async function call(path, parameters, request) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  const sentToken = token();
  let reply, text;
  try {
    const sent = { "Content-Type": "application/json", ...headers() };
    reply = await fetch(`${path}?${query}`, { ...request, headers: sent, signal: AbortSignal.timeout(PATIENCE) });
    text = await reply.text();
  } catch {
    throw new Error("The server did not answer.");
  }
  if (reply.status === 401) {
    if (token() === sentToken) await askForToken();
    return call(path, parameters, request);
  }
  const content = reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text, spellIds) : text;
  if (reply.ok) return content;
  throw Object.assign(new Error(content.detail ?? `The server answered ${reply.status}.`), { status: reply.status });
}

// Ids are taken as they are spelled, since a long one would be rounded as a number.
function spellIds(key, value, { source } = {}) {
  const isId = typeof value === "number" && (ID_KEYS.has(key) || /^-?\d{16,}$/.test(source));
  return isId ? (source ?? `${value}`) : value;
}
