import type { Receipt } from "../../api/types";
import { type Figure, number, withUnit } from "../../lib/format";
import { Evidence, Facts, Panel } from "../../ui/layout";

function costText(it: Figure, facility: Figure, carbon: Figure): string {
  return `${withUnit(it, "J")} of IT energy, ${withUnit(facility, "J")} with cooling, ${withUnit(carbon, "g")} CO₂e`;
}

/** Shown only for a job that reported its steps or tokens. */
export function ProgressPanel({ job }: { job: Receipt }) {
  const done = job.progress;
  if (done.steps === null && done.tokens === null) return null;
  return (
    <Panel title="Per step and per token" aside={<Evidence of={job.evidence} />}>
      <Facts
        rows={[
          ["Steps reported", done.steps !== null && number(done.steps)],
          [
            "Per step",
            done.steps !== null &&
              costText(
                done.it_energy_per_step_j,
                done.facility_energy_per_step_j,
                done.carbon_per_step_g,
              ),
          ],
          ["Tokens reported", done.tokens !== null && number(done.tokens)],
          [
            "Per token",
            done.tokens !== null &&
              costText(
                done.it_energy_per_token_j,
                done.facility_energy_per_token_j,
                done.carbon_per_token_g,
              ),
          ],
        ]}
      />
    </Panel>
  );
}
