// The page's words for the data at hand.

const DATED_FROM = 1e8; // smaller times are positions in an order
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

export const nameOf = (entry) => entry.title || `${entry.item}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function day(time) {
  if (!(time > DATED_FROM)) return "";
  return new Date(1000 * time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? UNITS.at(-1);
  return counted(Math.floor(seconds / length), unit);
}

export const hasStars = ({ scale, words, kind }) =>
  Boolean(scale) && !words.length && kind !== "binary" && scale[1] === 5 && scale[0] >= 0 && scale[0] <= 1;

/** The values that a control offers, as [value, label]. `used` holds those that the data has. */
export function levels(about, used) {
  const [low, high] = about.scale;
  if (about.words.length) return about.words.map((word, at) => [at + 1, word]);
  if (about.kind === "binary")
    return [
      [low, "No"],
      [high, "Yes"],
    ];
  const range = (first, step, count) => Array.from({ length: count }, (_, at) => Math.min(first + at * step, high));
  if (hasStars(about)) {
    const isWhole = used.length && used.every(Number.isInteger) && low !== 0.5;
    return (isWhole ? range(1, 1, 5) : range(0.5, 0.5, 10)).map((stars) => [stars, counted(stars, "star")]);
  }
  const steps = Number.isInteger(high - low) && high - low >= 2 && high - low <= 10 ? high - low : 4;
  return range(low, (high - low) / steps, steps + 1).map((value) => [value, number(value)]);
}

/** Such as "4.5 stars" or "bought 122×". */
export function whatWasDone({ rating, verb }, about) {
  if (!about.scale) return `${verb ?? about.verb}${rating === 1 ? "" : ` ${number(rating)}×`}`;
  if (verb in about.event_types) return verb;
  if (hasStars(about)) return counted(rating, "star");
  return levels(about, []).find(([value]) => value === rating)?.[1] ?? number(rating);
}
