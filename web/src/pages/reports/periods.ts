/** The recent spans, then this month and quarter and the ones before, then this year. */
export function periodOptions(now: Date): [string, string][] {
  const monthsAgo = (months: number) =>
    new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months));
  const month = (date: Date) => date.toISOString().slice(0, 7);
  const quarter = (date: Date) =>
    `${date.getUTCFullYear()}-Q${Math.floor(date.getUTCMonth() / 3) + 1}`;
  const named = [
    ...[0, 1].map(monthsAgo).map(month),
    ...[0, 3, 6, 9].map(monthsAgo).map(quarter),
    ...[0, 12].map(monthsAgo).map((date) => String(date.getUTCFullYear())),
  ];
  return [
    ["24h", "Last 24 hours"],
    ["7d", "Last 7 days"],
    ["30d", "Last 30 days"],
    ...named.map((name): [string, string] => [name, name]),
  ];
}

export function periodQuery(period: string): { from: string } | { period: string } {
  return /^\d+[hd]$/.test(period) ? { from: period } : { period };
}
