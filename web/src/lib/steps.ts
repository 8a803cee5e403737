import { epoch, type Figure } from "./format";

/**
 * The points of a stepped chart. Each period's value holds to its end, and the time between
 * periods is a gap.
 */
export function stepsOf<Period extends { start: string; end: string }>(periods: Period[]) {
  const points: { time: number; period?: Period }[] = [];
  periods.forEach((period, index) => {
    const end = epoch(period.end);
    const next = periods[index + 1];
    points.push({ time: epoch(period.start), period });
    if (!next || epoch(next.start) > end) points.push({ time: end, period });
    if (next && epoch(next.start) > end) points.push({ time: (end + epoch(next.start)) / 2 });
  });
  return {
    times: points.map((point) => point.time),
    values: (of: (period: Period) => Figure) =>
      points.map(({ period }) => (period ? of(period) : null)),
  };
}
