// The view of an experiment: each arm beside the control, and the verdict.

import { ask } from "./api.js";
import { button, choices, element, quiet, section } from "./dom.js";
import { go, route } from "./route.js";
import { number, percent } from "./words.js";

export async function experimentView() {
  const { goal } = route();
  const { arms, winner, uneven, verdict } = await ask("experiment", { goal });
  const heading = element("h2", { tabIndex: -1 }, "Experiment");
  if (!arms.length) return [heading, quiet("No experiment is running. Start one with graphcf serve --split.")];
  const goals = [undefined, ...new Set(arms.flatMap(({ events }) => Object.keys(events)))];
  const reach = Math.max(...arms.flatMap(({ interval }) => interval ?? []).map(Math.abs));
  return [
    heading,
    element("p", { id: "verdict", className: uneven ? "warning" : "" }, verdict),
    choices(
      quiet("Goal", "span"),
      ...goals.map((name) =>
        button(name ?? "Any event", `goal ${name}`, () => go({ goal: name }), { ariaPressed: name === goal }),
      ),
    ),
    section(
      "Arms",
      element("ol", { id: "arms", className: "rows" }, ...arms.map((arm, at) => row(arm, at === 0, winner, reach))),
    ),
    quiet("A rate is the share of an arm's users who reached the goal. What you do on this page is left out."),
    quiet("A bar is the interval of an arm's difference from the control. The upright line is no difference."),
  ];
}

function row({ model, share, users, lists, converted_users, rate, difference, interval }, isControl, winner, reach) {
  const badges = [isControl && "control", model === winner && "winner"].filter(Boolean);
  const title = element(
    "span",
    {},
    element("b", {}, model),
    ...badges.map((text) => element("span", { className: "badge" }, text)),
  );
  const counts = `${number(converted_users)} of ${number(users)} users · ${number(lists)} lists`;
  const name = element(
    "span",
    { className: "name" },
    title,
    quiet(share ? `${counts} · gets ${percent(share, 0)} of users` : counts, "span"),
  );
  const compared = interval && [
    whiskers(difference, interval, reach),
    quiet(`${points(difference)} points (${interval.map(points).join(" to ")})`, "span"),
  ];
  const figure = element("b", { className: "rate" }, users ? percent(rate) : "no users yet");
  return element("li", {}, name, figure, element("span", { className: "difference" }, ...(compared ?? [])));
}

const points = (difference) =>
  (100 * difference).toLocaleString("en", { signDisplay: "exceptZero", maximumFractionDigits: 1 });

/** The interval on a line whose middle is no difference from the control. */
function whiskers(difference, [low, high], reach) {
  const place = (value) => `${50 + (48 * value) / reach}%`;
  const style = `--low: ${place(low)}; --high: ${place(high)}; --at: ${place(difference)}`;
  return element("span", { className: "interval", style }, element("span", {}));
}
