import type { Plan, PlanOutcome } from "../../api/types";
import { energy, epoch, mass, number, time } from "../../lib/format";
import { Chart } from "../../ui/chart";
import { figureColumn, timeColumn } from "../../ui/columns";
import { Panel } from "../../ui/layout";
import { Table } from "../../ui/table";
import type { Measure } from "./measure";

export function samePlan(a: PlanOutcome, b: PlanOutcome): boolean {
  return (
    a.start === b.start && a.finish === b.finish && a.gpus === b.gpus && a.profile === b.profile
  );
}

interface FrontierProps {
  plan: Plan;
  measure: Measure;
  chosen: PlanOutcome;
  onChoose: (outcome: PlanOutcome) => void;
}

export function Frontier({ plan, measure, chosen, onChoose }: FrontierProps) {
  const finishes = [plan.baseline, chosen, ...plan.frontier].map((outcome) =>
    epoch(outcome.finish),
  );
  const times = [...new Set(finishes)].sort((a, b) => a - b);
  const values = (outcomes: PlanOutcome[]) => {
    const at = new Map(outcomes.map((outcome) => [epoch(outcome.finish), measure.of(outcome)]));
    return times.map((each) => at.get(each) ?? null);
  };
  const pick = (outcome: PlanOutcome) => (
    <input
      type="radio"
      name="plan"
      aria-label={`Finish ${time(outcome.finish)} on ${outcome.gpus} GPUs with ${outcome.profile}`}
      checked={samePlan(outcome, chosen)}
      onChange={() => onChoose(outcome)}
    />
  );
  return (
    <Panel title={`Frontier of finish time against ${measure.name}`}>
      <Chart
        key={measure.name}
        label={`The ${measure.name} of each plan by its finish time`}
        height={200}
        format={measure.format}
        whenEmpty={`The ${measure.name} of these plans is unknown.`}
        times={times}
        series={[
          { label: "Baseline", tone: "b", dots: 14, values: values([plan.baseline]) },
          { label: "Frontier", tone: "muted", dots: 8, values: values(plan.frontier) },
          { label: "Chosen", tone: "a", dots: 14, values: values([chosen]) },
        ]}
      />
      <Table<PlanOutcome>
        label="Plans on the frontier"
        rows={plan.frontier}
        keyOf={(_, index) => index}
        classOf={(outcome) => (samePlan(outcome, chosen) ? "marked" : "")}
        columns={[
          { title: "Choose", head: <span class="unseen">Choose</span>, kind: "tick", cell: pick },
          timeColumn("Start", (outcome) => outcome.start),
          timeColumn("Finish", (outcome) => outcome.finish),
          figureColumn("GPUs", (outcome) => outcome.gpus, number),
          {
            title: "Profile",
            value: (outcome) => outcome.profile,
            cell: (outcome) => (
              <>
                {outcome.profile}{" "}
                {samePlan(outcome, plan.recommended) && (
                  <span class="badge applied">recommended</span>
                )}
              </>
            ),
          },
          figureColumn("Energy", (outcome) => outcome.facility_energy_kwh, energy),
          figureColumn("Carbon", (outcome) => outcome.carbon_kg, mass),
          measure.name === "cost" && figureColumn("Cost", (outcome) => outcome.cost, measure.format),
        ]}
      />
    </Panel>
  );
}
