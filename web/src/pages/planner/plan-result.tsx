import type { ComponentChildren } from "preact";

import type { Plan, PlanOutcome, Schema } from "../../api/types";
import type { Figure } from "../../lib/format";
import {
  change,
  count,
  duration,
  energy,
  epoch,
  kilowatts,
  mass,
  time,
} from "../../lib/format";
import { setQuery } from "../../lib/route";
import { Copyable } from "../../ui/copyable";
import { Card, Evidence, Facts, Notes, Panel } from "../../ui/layout";
import { choiceText, chosenIn } from "./address";
import { Caveats } from "./caveats";
import { Frontier, samePlan } from "./frontier";
import { type Measure, measureOf } from "./measure";
import { Speed } from "./speed";

const leverNames: Record<Schema<"Lever">["lever"], string> = {
  gpus: "GPUs",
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

function titleOf(plan: Plan, chosen: PlanOutcome): string {
  if (samePlan(chosen, plan.recommended)) return "Recommended plan";
  return samePlan(chosen, plan.start_now) ? "Best plan that starts now" : "Chosen plan";
}

/** The saving, with the time that it costs. */
function againstBaseline({ baseline }: Plan, chosen: PlanOutcome, measure: Measure): string {
  const difference = change(measure.of(baseline), measure.of(chosen));
  const delay = epoch(chosen.finish) - epoch(baseline.finish);
  return [
    `It comes to ${measure.format(measure.of(chosen))}`,
    difference && `, ${difference} against the baseline`,
    delay > 0 ? `, and finishes ${duration(delay)} later.` : ".",
    chosen.gpus !== baseline.gpus &&
      ` The baseline takes ${duration(baseline.duration_s)} on ${count(baseline.gpus, "GPU")}.`,
  ]
    .filter(Boolean)
    .join("");
}

export function PlanResult({ plan, choice }: { plan: Plan; choice: string | undefined }) {
  const chosen = chosenIn(plan, choice);
  const setChosen = (outcome: PlanOutcome) => setQuery({ choice: choiceText(plan, outcome) });
  const measure = measureOf(plan);
  const offered = samePlan(chosen, plan.recommended) ? plan.start_now : plan.recommended;
  const saving = (saved: Figure) => {
    if (saved === 0) return "saves nothing";
    return saved !== null && saved < 0
      ? `adds ${measure.format(-saved)}`
      : `saves ${measure.format(saved)}`;
  };
  return (
    <>
      <Panel title={titleOf(plan, chosen)} aside={<Evidence of="estimated" />}>
        <p class="lead" role="status">
          Start {time(chosen.start)} UTC on {count(chosen.gpus, "GPU")} with {chosen.profile}.
        </p>
        <p>{againstBaseline(plan, chosen, measure)}</p>
        <Caveats items={plan.caveats.result} />
        <p class="soft">
          It should finish {time(chosen.finish)}; the 80% range of its duration is{" "}
          {duration(chosen.duration_s_low)} to {duration(chosen.duration_s_high)}.
          {plan.deadline && ` The deadline is ${time(plan.deadline)}.`}
        </p>
        {!samePlan(offered, chosen) && (
          <div class="row">
            <button onClick={() => setChosen(offered)}>
              {offered === plan.start_now ? "Start now instead" : "Back to the recommended plan"}
            </button>
            <span class="soft">
              {count(offered.gpus, "GPU")} with {offered.profile}:{" "}
              {measure.format(measure.of(offered))}, finishing {time(offered.finish)}
            </span>
          </div>
        )}
      </Panel>
      <Comparison baseline={plan.baseline} chosen={chosen} />
      <Speed plan={plan} chosen={chosen} />
      <Frontier plan={plan} measure={measure} chosen={chosen} onChoose={setChosen} />
      <Panel title="Submit with">
        <Copyable
          what="the sbatch line"
          text={`TZ=UTC sbatch ${chosen.sbatch_options.join(" ")} train.sh`}
        />
        {chosen.launch && (
          <details>
            <summary>{chosen.launch.heading}</summary>
            <Copyable what="the launch settings" text={chosen.launch.text} />
            {chosen.launch.notes.map((note) => (
              <p key={note}>{note}</p>
            ))}
          </details>
        )}
      </Panel>
      <Panel title="Behind the recommendation">
        <Facts
          rows={[
            [
              "Baseline",
              "the fastest plan within the range of GPUs, with the default profile, started at once",
            ],
            ...plan.levers.map((lever): [string, ComponentChildren] => [
              leverNames[lever.lever],
              <>
                {saving(measure.savedBy(lever))}
                {lever.finish_delay_s > 0 && `, and finishes ${duration(lever.finish_delay_s)} later`}
                {(lever.lever === "layout" || lever.lever === "profile") && (
                  <Caveats items={plan.caveats[lever.lever]} />
                )}
              </>,
            ]),
            ["Grid", plan.site.grid?.source ?? "none, so carbon is unknown"],
          ]}
        />
        <Notes items={[...plan.warnings, ...plan.notes]} />
      </Panel>
    </>
  );
}
