import uPlot from "uplot";

import type { Figure } from "../lib/format";

export type Tone = "a" | "b" | "c" | "muted";

export interface Series {
  label: string;
  tone: Tone;
  values: Figure[];
  fill?: boolean;
  /** Draws dots of this size, in place of a line. */
  dots?: number;
}

export interface ChartShape {
  series: Series[];
  format: (value: Figure) => string;
  height: number;
  fromZero?: boolean;
  /** Each value holds until the next time, as a mean over a period does. */
  stepped?: boolean;
}

const font = '11px Inter, system-ui, "Segoe UI", "Liberation Sans", sans-serif';
const day = 86_400;

/** A canvas cannot follow the style sheet, so this reads the theme's colours from it. */
function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function timeTick(seconds: number, step: number): string {
  const text = new Date(seconds * 1000).toUTCString();
  if (step >= day || seconds % day === 0) return text.slice(5, 11);
  return text.slice(17, step < 60 ? 25 : 22);
}

function valueRange(
  low: number | null,
  high: number | null,
  fromZero?: boolean,
): uPlot.Range.MinMax {
  if (low === null || high === null) return [0, 1];
  if (fromZero) return [0, high * 1.08 || 1];
  // A minimum margin keeps noise in a steady value from filling the chart.
  const margin = Math.max((high - low) * 0.15, Math.abs(high) * 0.005) || 1;
  return [Math.max(low - margin, 0), high + margin];
}

function timeRange(low: number, high: number, padded: boolean): uPlot.Range.MinMax {
  if (high === low) return [low - 1800, high + 1800];
  const margin = padded ? (high - low) * 0.04 : 0;
  return [low - margin, high + margin];
}

function seriesOptions({ tone, fill, dots }: Series, stepped?: boolean): uPlot.Series {
  const stroke = colour(tone);
  if (dots) return { stroke, paths: () => null, points: { show: true, size: dots, fill: stroke } };
  return {
    stroke,
    width: 1.75,
    pxAlign: false,
    fill: fill ? `${stroke}22` : undefined,
    points: { size: 4, space: 40, fill: stroke, ...(stepped && { show: false }) },
    ...(stepped && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
  };
}

export function chartOptions(
  shape: ChartShape,
  width: number,
  onCursor: (index: number | null) => void,
): uPlot.Options {
  const axis = { font, stroke: colour("soft"), ticks: { show: false } };
  const hasDots = shape.series.some((series) => series.dots);
  return {
    width,
    height: shape.height,
    pxAlign: false,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    scales: {
      x: { range: (_, low, high) => timeRange(low, high, hasDots) },
      y: { range: (_, low, high) => valueRange(low, high, shape.fromZero) },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 64,
        grid: { show: false },
        values: (_, ticks, _axis, _space, step) => ticks.map((tick) => timeTick(tick, step)),
      },
      {
        ...axis,
        size: 68,
        space: 32,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, ticks) => ticks.map(shape.format),
      },
    ],
    series: [{}, ...shape.series.map((series) => seriesOptions(series, shape.stepped))],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)] },
  };
}
