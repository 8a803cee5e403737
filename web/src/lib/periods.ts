import { time } from "./format";

// In the address a period is a span up to now ("7d"), a name in the calendar ("2026-Q3",
// "2026-W28"), or its first and last day ("2026-07-01..2026-07-14").

const dayMs = 86_400_000;
const weekMs = 7 * dayMs;
const dayAt = (ms: number) => new Date(ms).toISOString().slice(0, 10);

/** ISO 8601: weeks begin on Monday, and the first has 4 January. */
function mondayOf(year: number, week: number): number {
  const fourth = new Date(Date.UTC(year, 0, 4));
  return fourth.getTime() - ((fourth.getUTCDay() + 6) % 7) * dayMs + (week - 1) * weekMs;
}

/** A week belongs to the year of its Thursday. */
export function weekOf(date: Date): string {
  const thursday = new Date(date.getTime() + (3 - ((date.getUTCDay() + 6) % 7)) * dayMs);
  const year = thursday.getUTCFullYear();
  const week = Math.floor((thursday.getTime() - mondayOf(year, 1)) / weekMs) + 1;
  return `${year}-W${String(week).padStart(2, "0")}`;
}

export interface Days {
  first: string;
  last: string;
}

export const rangeText = ({ first, last }: Days) => `${first}..${last}`;

/** Undefined unless the period is a week or a range of days. */
export function daysOf(period: string): Days | undefined {
  const [, year, week] = /^(\d{4})-W(\d\d)$/.exec(period) ?? [];
  if (year && week) {
    const monday = mondayOf(Number(year), Number(week));
    return { first: dayAt(monday), last: dayAt(monday + 6 * dayMs) };
  }
  const [, first = "", last = ""] = /^(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)$/.exec(period) ?? [];
  return Date.parse(first) <= Date.parse(last) ? { first, last } : undefined;
}

export function lastSevenDays(now: Date): Days {
  return { first: dayAt(now.getTime() - 6 * dayMs), last: dayAt(now.getTime()) };
}

/** The recent spans, and then the latest weeks, months, quarters and years. */
export function periodOptions(now: Date): [string, string][] {
  const monthsAgo = (months: number) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months));
  const month = (date: Date) => date.toISOString().slice(0, 7);
  const quarter = (date: Date) =>
    `${date.getUTCFullYear()}-Q${Math.floor(date.getUTCMonth() / 3) + 1}`;
  const named = [
    ...[0, 1, 2, 3].map((weeks) => weekOf(new Date(now.getTime() - weeks * weekMs))),
    ...[0, 1, 2].map(monthsAgo).map(month),
    ...[0, 3, 6, 9].map(monthsAgo).map(quarter),
    ...[0, 12].map(monthsAgo).map((date) => String(date.getUTCFullYear())),
  ];
  const words = (name: string) => {
    const days = daysOf(name);
    return days ? `${name}, from ${days.first.slice(5)}` : name;
  };
  return [
    ["24h", "Last 24 hours"],
    ["7d", "Last 7 days"],
    ["30d", "Last 30 days"],
    ["365d", "Last 365 days"],
    ...named.map((name): [string, string] => [name, words(name)]),
  ];
}

const isRolling = (period: string) => /^\d+[hd]$/.test(period);

type PeriodQuery = { from: string; to?: string } | { period: string };

/** The server reads a date in the site's time zone. */
export function periodQuery(period: string): PeriodQuery {
  const days = daysOf(period);
  if (days) return { from: days.first, to: dayAt(Date.parse(days.last) + dayMs) };
  return isRolling(period) ? { from: period } : { period };
}

interface Shown {
  from: string | null;
  to: string | null;
}

/** For a download. A rolling period moves on, so it is given as the times that `shown` has. */
export function shownPeriodQuery(period: string, shown: Shown): PeriodQuery {
  const { from, to } = shown;
  return isRolling(period) && from && to ? { from, to } : periodQuery(period);
}

/** In `zone` where the browser knows that name, and else in UTC. */
export function periodWords({ from, to }: Shown, zone = "UTC"): string {
  if (from && to && zone !== "UTC") {
    try {
      // Swedish dates are ISO 8601's.
      const local = new Intl.DateTimeFormat("sv", {
        timeZone: zone,
        dateStyle: "short",
        timeStyle: "short",
      });
      return `${local.format(new Date(from))} to ${local.format(new Date(to))} ${zone}`;
    } catch {
      // Older browsers take no offset for a zone.
    }
  }
  return `${time(from)} to ${time(to)} UTC`;
}
