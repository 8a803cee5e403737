import type { Schema } from "../../api/types";
import { epoch, intensity, kilowatts, pue } from "../../lib/format";
import { Chart } from "../../ui/chart";
import { Evidence, Panel } from "../../ui/layout";

type Sample = Schema<"PowerPoint">;

export function History({ samples }: { samples: Sample[] }) {
  const shared = { times: samples.map((sample) => epoch(sample.time)), height: 170 };
  const of = (key: Exclude<keyof Sample, "time">) => samples.map((sample) => sample[key]);
  const estimated = <Evidence of="estimated" />;
  return (
    <div class="history">
      <Panel title="Power" aside={estimated}>
        <Chart
          {...shared}
          label="Power"
          format={kilowatts}
          fromZero
          whenEmpty="No node has reported its power in this span."
          series={[
            { label: "IT", tone: "a", fill: true, values: of("it_power_kw") },
            { label: "Facility", tone: "c", values: of("facility_power_kw") },
          ]}
        />
      </Panel>
      <Panel title="Grid intensity" aside={estimated}>
        <Chart
          {...shared}
          label="Grid intensity"
          format={intensity}
          fromZero
          whenEmpty="There is no grid data for this span."
          series={[{ label: "CO₂e", tone: "b", fill: true, values: of("carbon_g_per_kwh") }]}
        />
      </Panel>
      <Panel title="PUE" aside={estimated}>
        <Chart
          {...shared}
          label="PUE"
          format={pue}
          whenEmpty="There is no estimate of cooling for this span."
          series={[{ label: "Facility ÷ IT", tone: "c", values: of("pue") }]}
        />
      </Panel>
    </div>
  );
}
