import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import { minute } from "../lib/format";
import { useStore } from "../lib/store";
import { theme } from "../lib/theme";
import { chartOptions, type ChartShape } from "./chart-options";
import { Empty } from "./states";

interface ChartProps extends ChartShape {
  label: string;
  /** Seconds since the epoch, ascending. */
  times: number[];
  /** Why there may be nothing to draw. */
  whenEmpty: string;
}

/** Values over time. Unknown values are gaps. */
export function Chart(props: ChartProps) {
  const known = props.series.flatMap(({ values }) => values).filter((value) => value !== null);
  if (known.length === 0) return <Empty title="Nothing to draw">{props.whenEmpty}</Empty>;
  const low = props.format(known.reduce((a, b) => Math.min(a, b)));
  const high = props.format(known.reduce((a, b) => Math.max(a, b)));
  return <Plot {...props} label={`${props.label}, from ${low} to ${high}`} />;
}

function Plot(props: ChartProps) {
  const { label, times, series, format } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const [pointed, setPointed] = useState<number | null>(null);
  const data: uPlot.AlignedData = [times, ...series.map(({ values }) => values)];

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const made = new uPlot(chartOptions(props, element.clientWidth, setPointed), data, element);
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: props.height }),
    );
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [useStore(theme), series.map((each) => each.label).join()]);

  useLayoutEffect(() => plot.current?.setData(data), [times, series]);

  const at = pointed === null ? undefined : times[pointed];
  return (
    <div>
      <div
        class="plot"
        ref={box}
        role="img"
        aria-label={label}
        style={{ height: `${props.height}px` }}
      />
      <div class="legend chart-legend">
        {series.map(({ label, tone, values }) => {
          const value = pointed === null ? null : (values[pointed] ?? null);
          return (
            <span key={label}>
              <i class={`swatch tone-${tone}`} /> {label} {value !== null && <b>{format(value)}</b>}
            </span>
          );
        })}
        <span class="push">{at === undefined ? "" : minute(at).slice(5)} UTC</span>
      </div>
    </div>
  );
}
