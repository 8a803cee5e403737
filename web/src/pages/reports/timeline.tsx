import type { Report } from "../../api/types";
import { epoch, type Figure, kilowatts, mass, ratio } from "../../lib/format";
import { stepsOf } from "../../lib/steps";
import { Chart } from "../../ui/chart";
import { Evidence, Panel } from "../../ui/layout";

type Stretch = Report["timeline"][number];

const settlingS = 3600;
const mostUnsettledShare = 0.25;

/** Usage of the last hour is still coming in, and would look like a fall in power. */
function isSettled({ start, end }: Stretch): boolean {
  const unsettled = epoch(end) - (Date.now() / 1000 - settlingS);
  return unsettled <= mostUnsettledShare * (epoch(end) - epoch(start));
}

export function Timeline({ stretches }: { stretches: Stretch[] }) {
  const steps = stepsOf(stretches.filter(isSettled));
  // The server cuts stretches where the ledger's coverage ends, so their sums are drawn as rates.
  const hourly = (of: (stretch: Stretch) => Figure) =>
    steps.values((stretch) =>
      ratio(of(stretch), (epoch(stretch.end) - epoch(stretch.start)) / 3600),
    );
  const shared = { times: steps.times, height: 180, fromZero: true, stepped: true };
  return (
    <div class="halves">
      <Panel title="Mean power" aside={<Evidence of="estimated" />}>
        <Chart
          {...shared}
          label="Mean power"
          format={kilowatts}
          whenEmpty="No energy is known for this period, or too little of it has passed."
          series={[
            {
              label: "IT",
              tone: "a",
              fill: true,
              values: hourly((stretch) => stretch.it_energy_kwh),
            },
            {
              label: "Facility",
              tone: "c",
              values: hourly((stretch) => stretch.facility_energy_kwh),
            },
            { label: "Idle", tone: "muted", values: hourly((stretch) => stretch.idle_energy_kwh) },
          ]}
        />
      </Panel>
      <Panel title="Carbon per hour" aside={<Evidence of="estimated" />}>
        <Chart
          {...shared}
          label="Carbon per hour"
          format={mass}
          whenEmpty="No carbon is known for this period, or too little of it has passed."
          series={[
            {
              label: "CO₂e",
              tone: "b",
              fill: true,
              values: hourly((stretch) => stretch.carbon_kg),
            },
          ]}
        />
      </Panel>
    </div>
  );
}
