// An item's neighbourhood: its strongest links, and the attributes that the items share.
// The nodes are HTML, which wraps long titles. The edges are drawn between their boxes.

import { ask } from "./api.js";
import { element, quiet, section } from "./dom.js";
import { address } from "./route.js";
import { counted, nameOf, percent } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const LINKS = 8;
const MOST_ATTRIBUTES = 4;
const THINNEST = 2;
const THICKEST = 8;

/** Null if the item has no links, or the model cannot explain any. */
export async function neighbourhood({ overview }, centre) {
  const hasNone = (error) => (error.status === 400 ? { links: [] } : Promise.reject(error));
  const { links } = await ask("links", { item: centre.item, n: LINKS }).catch(hasNone);
  if (!links.length) return null;
  const withShared = async (link) => {
    const { attributes } = await ask("item", { item: link.target });
    return { ...link, shared: sharedAttributes(link, centre.attributes, attributes, overview.attributes) };
  };
  const legend = quiet(
    "A thicker line is a stronger link, and a dashed one marks an attribute that both items have. Click an item to move along its link.",
  );
  return section("Strongest links", drawing(centre, await Promise.all(links.map(withShared))), legend);
}

function drawing(centre, links) {
  const hub = element("div", { className: "node hub" }, nameOf(centre));
  const nodes = links.map(neighbour);
  const strongest = Math.max(...links.map(({ score }) => score));
  const edges = links.map(({ score }, at) => [
    hub,
    nodes[at],
    "link",
    THINNEST + THICKEST * Math.max(score / strongest, 0),
  ]);
  const attributes = leadingAttributes(links).map((name) => {
    const node = element("div", { className: "node attribute" }, name);
    const ends = [hub, ...nodes.filter((_, at) => links[at].shared.includes(name))];
    edges.push(...ends.map((end) => [node, end, "shared", 1]));
    return node;
  });
  const column = (className, members) => element("div", { className }, ...members);
  const half = (members) => Math.ceil(members.length / 2);
  const canvas = document.createElementNS(SVG, "svg");
  const graph = element(
    "div",
    { id: "graph", role: "group", ariaLabel: `The links of ${nameOf(centre)}` },
    canvas,
    column("middle", attributes.toSpliced(half(attributes), 0, hub)),
    column("left", nodes.slice(0, half(nodes))),
    column("right", nodes.slice(half(nodes))),
  );
  const draw = () => canvas.replaceChildren(...edges.map((edge) => path(canvas.getBoundingClientRect(), ...edge)));
  const highlight = ({ target }) => {
    const node = target.closest(".node");
    [...canvas.children].forEach((line, at) =>
      line.classList.toggle("faint", Boolean(node) && !edges[at].includes(node)),
    );
  };
  ["pointerover", "pointerleave", "focusin"].forEach((type) => graph.addEventListener(type, highlight));
  new ResizeObserver(draw).observe(graph);
  return graph;
}

function neighbour({ target, title, shared_users, follows, attributes, shared }) {
  const evidence = [
    shared_users && `${counted(shared_users, "user")} in common`,
    follows && "often comes next",
    ...shared.map((name) => (attributes[name] ? `${name} (${percent(attributes[name], 0)} of the link)` : name)),
  ];
  const name = element("b", {}, nameOf({ item: target, title }));
  return element(
    "a",
    { className: "node", href: address({ item: target }) },
    name,
    quiet(evidence.filter(Boolean).join(" · "), "span"),
  );
}

/** The two attributes that a link most rests on or, if it rests on users, the rarest that both items have. */
function sharedAttributes(link, own, theirs, summaries) {
  const parts = Object.entries(link.attributes).filter(([, share]) => share > 0);
  const listed = (value) => [value ?? []].flat().map(String);
  const common = summaries.flatMap(({ name, values }) =>
    listed(own[name])
      .filter((value) => values.includes(value) && listed(theirs[name]).includes(value))
      .map((value) => [`${name}: ${value}`, values.indexOf(value)]),
  );
  const ranked = (parts.length ? parts : common).sort(([, a], [, b]) => b - a);
  return ranked.slice(0, 2).map(([name]) => name);
}

/** Each link's first attribute, then each one's second. */
function leadingAttributes(links) {
  const names = [0, 1].flatMap((at) => links.flatMap(({ shared }) => shared[at] ?? []));
  return [...new Set(names)].slice(0, MOST_ATTRIBUTES);
}

function path(frame, start, end, kind, width) {
  const [from, to] = [start, end].map((node) => {
    const { left, right, top, height } = node.getBoundingClientRect();
    return { left: left - frame.left, right: right - frame.left, y: top + height / 2 - frame.top, height };
  });
  const made = document.createElementNS(SVG, "path");
  if (from.height) made.setAttribute("d", curve(from, to)); // a narrow screen hides the attributes
  made.setAttribute("class", kind);
  made.setAttribute("stroke-width", width);
  return made;
}

function curve(from, to) {
  if (to.left >= from.right || to.right <= from.left) {
    const [x1, x2] = to.left >= from.right ? [from.right, to.left] : [from.left, to.right];
    return `M${x1} ${from.y}C${(x1 + x2) / 2} ${from.y} ${(x1 + x2) / 2} ${to.y} ${x2} ${to.y}`;
  }
  if (to.left <= from.left) return `M${(from.left + from.right) / 2} ${from.y}V${to.y}`;
  const x = from.left + 14; // the neighbours stand below the item
  return `M${x} ${from.y}V${to.y - 16}Q${x} ${to.y} ${x + 16} ${to.y}H${to.left}`;
}
