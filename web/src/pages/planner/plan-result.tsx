import { useState } from "preact/hooks";

import type { Plan, PlanOutcome, Schema } from "../../api/types";
import type { Figure } from "../../lib/format";
import { change, count, duration, energy, kilowatts, mass, time } from "../../lib/format";
import { Card, Evidence, Facts, Notes, Panel } from "../../ui/layout";
import { Frontier, samePlan } from "./frontier";
import { measureOf } from "./measure";

const leverNames: Record<Schema<"Lever">["lever"], string> = {
  layout: "Layout",
  profile: "Profile",
  start: "Start time",
};

function Comparison({ baseline, chosen }: { baseline: PlanOutcome; chosen: PlanOutcome }) {
  const card = (
    label: string,
    of: (outcome: PlanOutcome) => Figure,
    format: (value: Figure) => string,
  ) => {
    const difference = change(of(baseline), of(chosen));
    return (
      <Card
        label={label}
        value={format(of(chosen))}
        detail={difference && `${difference} against the baseline`}
      />
    );
  };
  return (
    <div class="cards">
      {card("Carbon (CO₂e)", (outcome) => outcome.carbon_kg, mass)}
      {card("Facility energy", (outcome) => outcome.facility_energy_kwh, energy)}
      {card("Duration", (outcome) => outcome.duration_s, duration)}
      {card("Peak IT power", (outcome) => outcome.peak_it_kw, kilowatts)}
    </div>
  );
}

export function PlanResult({ plan }: { plan: Plan }) {
  const [chosen, setChosen] = useState(plan.recommended);
  const measure = measureOf(plan);
  const saving = (saved: Figure) => {
    if (saved === 0) return "saves nothing";
    return saved !== null && saved < 0
      ? `adds ${measure.format(-saved)}`
      : `saves ${measure.format(saved)}`;
  };
  return (
    <>
      <Panel
        title={samePlan(chosen, plan.recommended) ? "Recommended plan" : "Chosen plan"}
        aside={<Evidence of="estimated" />}
      >
        <p class="lead" role="status">
          Start {time(chosen.start)} UTC on {count(chosen.gpus, "GPU")} with {chosen.profile}.
        </p>
        <p class="soft">
          It should finish {time(chosen.finish)}; the 80% range of its duration is{" "}
          {duration(chosen.duration_s_low)} to {duration(chosen.duration_s_high)}.
          {plan.deadline && ` The deadline is ${time(plan.deadline)}.`}
        </p>
      </Panel>
      <Comparison baseline={plan.baseline} chosen={chosen} />
      <Frontier plan={plan} measure={measure} chosen={chosen} onChoose={setChosen} />
      <Panel title="Submit with">
        <pre>TZ=UTC sbatch {chosen.sbatch_options.join(" ")} train.sh</pre>
        {chosen.megatron_flags && (
          <details>
            <summary>Megatron flags</summary>
            <pre>{chosen.megatron_flags.join(" \\\n")}</pre>
          </details>
        )}
      </Panel>
      <Panel title="Behind the recommendation">
        <Facts
          rows={[
            [
              "Baseline",
              "the same GPUs with their fastest layout and the default profile, started at once",
            ],
            ...plan.levers.map((lever): [string, string] => [
              leverNames[lever.lever],
              saving(measure.savedBy(lever)),
            ]),
            ["Grid", plan.site.grid?.source ?? "none, so carbon is unknown"],
          ]}
        />
        <Notes items={[...plan.warnings, ...plan.notes]} />
      </Panel>
    </>
  );
}
