import { useState } from "preact/hooks";

import type { Schema } from "../../api/types";
import type { Figure } from "../../lib/format";
import {
  change,
  count,
  duration,
  energy,
  kilowatts,
  mass,
  number,
  time,
  withUnit,
} from "../../lib/format";
import { figureColumn, timeColumn } from "../../ui/columns";
import { Card, Evidence, Facts, Notes, Panel } from "../../ui/layout";
import { Table } from "../../ui/table";
import { Caveats } from "./caveats";

type InferencePlan = Schema<"InferencePlan">;
type Outcome = Schema<"InferenceOutcome">;

const joules = (value: Figure) => withUnit(value, "J");

function grams(value: Figure): string {
  return value !== null && value < 0.01 ? withUnit(1000 * value, "mg") : withUnit(value, "g");
}

function latency(seconds: Figure): string {
  return seconds !== null && seconds < 1 ? withUnit(1000 * seconds, "ms") : withUnit(seconds, "s");
}

function Latencies({ job, chosen }: { job: InferencePlan["job"]; chosen: Outcome }) {
  const words = (mean: Figure, p90: Figure, p99: Figure, limit: Figure) =>
    mean !== null &&
    `${latency(mean)} on average, ${latency(p90)} at p90, ${latency(p99)} at p99` +
      (limit === null ? "" : `; the limit is ${latency(limit)} (${job.percentile})`);
  return (
    <Panel title="Layout and latency">
      <Facts
        rows={[
          ["Model", `${job.model} in ${job.precision} on ${job.engine}, cache in ${job.kv_cache}`],
          [
            "Layout",
            `${count(chosen.layout.replicas, "replica")} of ${count(chosen.layout.gpus_per_replica, "GPU")}: ${chosen.layout.description}`,
          ],
          ["Batch", `up to ${count(chosen.layout.batch, "request")} at once in a replica`],
          [
            "First token",
            words(
              chosen.first_token_s,
              chosen.first_token_p90_s,
              chosen.first_token_p99_s,
              job.first_token_limit_s,
            ),
          ],
          [
            "Each later token",
            words(
              chosen.per_token_s,
              chosen.per_token_p90_s,
              chosen.per_token_p99_s,
              job.per_token_limit_s,
            ),
          ],
        ]}
      />
    </Panel>
  );
}

function Ceiling({ ceiling }: { ceiling: NonNullable<InferencePlan["clock_ceiling"]> }) {
  const effect = (costs: Schema<"CeilingCosts">) =>
    `${change(costs.gpu_energy_per_token_j, costs.capped_gpu_energy_per_token_j)} GPU energy and ` +
    `${change(costs.per_token_s, costs.capped_per_token_s)} time a token`;
  return (
    <Panel title={`A clock ceiling of ${withUnit(ceiling.clock_mhz, "MHz")}`}>
      <Facts
        rows={[
          ["Decoding alone", effect(ceiling.decoding)],
          ["With the prompts", effect(ceiling.with_prompts)],
        ]}
      />
      <p class="soft">{ceiling.basis}</p>
    </Panel>
  );
}

function Schedule({ chosen }: { chosen: Outcome }) {
  return (
    <Panel title="Through the day">
      <Table<Outcome["schedule"][number]>
        label="Replicas through the day"
        rows={chosen.schedule}
        keyOf={(stretch) => stretch.from}
        columns={[
          timeColumn("From (UTC)", (stretch) => stretch.from),
          figureColumn("Requests/s", (stretch) => stretch.requests_per_s, number),
          figureColumn("Replicas serving", (stretch) => stretch.replicas, number),
          figureColumn("IT power", (stretch) => stretch.it_power_kw, kilowatts),
        ]}
      />
    </Panel>
  );
}

function Commands({ chosen }: { chosen: Outcome }) {
  return (
    <Panel title="Run it with">
      <pre>TZ=UTC sbatch {chosen.sbatch_options.join(" ")} serve.sh</pre>
      {chosen.launch.map(({ command, role, workers, flags }) => (
        <div key={role} class="stack">
          <p class="soft">
            Each replica runs {role ? count(workers, `${role} worker`) : "the engine"}, with the
            model's name or path for MODEL:
          </p>
          <pre>{[command, "MODEL", ...flags].join(" ")}</pre>
        </div>
      ))}
      <Notes items={chosen.launch_notes} />
    </Panel>
  );
}

export function InferenceResult({ plan }: { plan: InferencePlan }) {
  const [startsNow, setStartsNow] = useState(false);
  const chosen = startsNow ? plan.start_now : plan.recommended;
  const offered = startsNow ? plan.recommended : plan.start_now;
  const peak = plan.job.peak_requests_per_s;
  const isService = peak !== null;
  const gpus = `${count(chosen.gpus, "GPU")} with ${chosen.profile}`;
  const total = (outcome: Outcome) =>
    energy(outcome.facility_energy_kwh) +
    (outcome.carbon_kg === null ? "" : ` and ${mass(outcome.carbon_kg)} CO₂e`);
  return (
    <>
      <Panel
        title={startsNow ? "Best plan that starts now" : "Recommended plan"}
        aside={<Evidence of="estimated" />}
      >
        <p class="lead" role="status">
          {isService ? `Serve on ${gpus}.` : `Start ${time(chosen.start)} UTC on ${gpus}.`}
        </p>
        <p>
          {isService ? "A day" : "It"} comes to {total(chosen)}, for {number(plan.job.requests)}{" "}
          requests.
        </p>
        <Caveats items={Object.values(plan.caveats).flat()} />
        {!isService && (
          <p class="soft">
            It should finish {time(chosen.finish)}; the 80% range of its duration is{" "}
            {duration(chosen.duration_s_low)} to {duration(chosen.duration_s_high)}.
            {plan.deadline && ` The deadline is ${time(plan.deadline)}.`}
          </p>
        )}
        {offered.start !== chosen.start && (
          <div class="row">
            <button onClick={() => setStartsNow(!startsNow)}>
              {startsNow ? "Back to the recommended plan" : "Start now instead"}
            </button>
            <span class="soft">
              {count(offered.gpus, "GPU")}: {total(offered)}, finishing {time(offered.finish)}
            </span>
          </div>
        )}
      </Panel>
      <div class="cards">
        <Card
          label="GPUs needed"
          value={number(plan.gpus_needed)}
          detail={isService ? `for a peak of ${number(peak)} requests a second` : "at the fewest"}
        />
        <Card
          label="Energy a token"
          value={joules(chosen.energy_per_token_j)}
          detail={`with hosts and cooling; the GPUs take ${joules(chosen.gpu_energy_per_token_j)} (80% range: ${number(chosen.gpu_energy_per_token_j_low)} to ${number(chosen.gpu_energy_per_token_j_high)})`}
        />
        <Card
          label="Carbon a token (CO₂e)"
          value={grams(chosen.carbon_per_token_g)}
          detail={`${grams(chosen.carbon_per_request_g)} a request`}
        />
        <Card label="Peak IT power" value={kilowatts(chosen.peak_it_kw)} />
      </div>
      <Latencies job={plan.job} chosen={chosen} />
      <Commands chosen={chosen} />
      {plan.clock_ceiling && <Ceiling ceiling={plan.clock_ceiling} />}
      {isService && <Schedule chosen={chosen} />}
      <Panel title="Behind the recommendation">
        <Facts rows={[["Grid", plan.site.grid?.source ?? "none, so carbon is unknown"]]} />
        <Notes items={[...plan.warnings, ...plan.notes]} />
      </Panel>
    </>
  );
}
