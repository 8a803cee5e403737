/** Null where it is unknown. */
export type Figure = number | null;

export const unknown = "unknown";

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** Makes a formatter that says "unknown" for null, so that no caller can show it as 0. */
function known(format: (value: number) => string): (value: Figure) => string {
  return (value) => (value === null || !Number.isFinite(value) ? unknown : format(value));
}

/** Each of `units` is 1000 times the one before. Values are passed in `units[given]`. */
function scaled(units: string[], given: number) {
  return known((value) => {
    // 0.9995 rounds to 1 at three digits, so it already takes the next unit.
    const steps = value === 0 ? 0 : Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3);
    const index = Math.min(Math.max(given + steps, 0), units.length - 1);
    return `${threeDigits.format(value / 1000 ** (index - given))} ${units[index] ?? ""}`;
  });
}

export const number = known((value) =>
  (Math.abs(value) < 1000 ? threeDigits : whole).format(value),
);
export const watts = scaled(["W", "kW", "MW", "GW"], 0);
export const kilowatts = scaled(["W", "kW", "MW", "GW"], 1);
export const energy = scaled(["Wh", "kWh", "MWh", "GWh"], 1);
export const mass = scaled(["g", "kg", "t"], 1);
export const water = scaled(["L", "m³"], 0);
export const pue = known((value) => value.toFixed(3));
export const intensity = known((value) => `${whole.format(value)} g/kWh`);
export const share = known((value) => `${Number((value * 100).toFixed(1))}%`);
export const withUnit = (value: Figure, unit: string) =>
  known((amount) => `${number(amount)} ${unit}`.trim())(value);

export const duration = known((seconds) => {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 48 * 60)
    return `${Math.floor(minutes / 60)} h ${String(minutes % 60).padStart(2, "0")} min`;
  const hours = Math.round(minutes / 60);
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
});

export function ratio(part: Figure, total: Figure): Figure {
  return part === null || !total ? null : part / total;
}

/** A sum of which some parts are unknown says so. */
export function sumOf(values: Figure[], format: (value: Figure) => string): string {
  const present = values.filter((value) => value !== null);
  if (present.length === 0 && values.length > 0) return unknown;
  const sum = format(present.reduce((a, b) => a + b, 0));
  const missing = values.length - present.length;
  return missing === 0 ? sum : `${sum}, ${number(missing)} unknown`;
}

/** "−8.3%" */
export function change(before: Figure, after: Figure): string {
  const factor = ratio(after, before);
  if (factor === null) return "";
  const size = share(Math.abs(factor - 1));
  return size === "0%" ? size : `${factor < 1 ? "−" : "+"}${size}`;
}

/** "4.2% (3.6% to 4.8%)" */
export function interval(
  format: (value: Figure) => string,
  value: Figure,
  low: Figure,
  high: Figure,
): string {
  return value === null ? unknown : `${format(value)} (${format(low)} to ${format(high)})`;
}

export function count(value: Figure, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Seconds since the epoch, which is what charts take. */
export function epoch(time: string): number {
  return Date.parse(time) / 1000;
}

// Times are in UTC, as in the command's output, so that the two can be compared.
const iso = (seconds: number) => new Date(seconds * 1000).toISOString();
export const clock = (seconds: number) => iso(seconds).slice(11, 19);
export const minute = (seconds: number) =>
  iso(seconds + 30)
    .slice(0, 16)
    .replace("T", " ");
export const second = (seconds: number) => iso(seconds).slice(0, 19).replace("T", " ");
export const exactTime = (text: string) => second(epoch(text));

/** To the nearest minute. */
export function time(text: string | null): string {
  return text === null ? unknown : minute(epoch(text));
}

const collator = new Intl.Collator("en", { numeric: true });
export const byName = (a: string, b: string) => collator.compare(a, b);
