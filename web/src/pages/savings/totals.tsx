import type { Savings, Schema } from "../../api/types";
import { count, energy, interval, mass, share } from "../../lib/format";
import { href } from "../../lib/route";
import { Card } from "../../ui/layout";

/** "none" where no saving is of that kind. */
export function savedEnergy(amount: Schema<"SavedAmount">): string {
  return amount.energy_share === null ? "none" : energy(amount.it_energy_kwh);
}

function rangeOf(amount: Schema<"SavedAmount">): string {
  return `${energy(amount.it_energy_kwh_low)} to ${energy(amount.it_energy_kwh_high)} of IT energy`;
}

export function SavingTotals({ savings }: { savings: Savings }) {
  const { total } = savings;
  const { measured, modelled } = total;
  const isSimulated = total.evidence === "simulated";
  const slowest = savings.slowed_jobs[0];
  return (
    <div class="cards">
      <Card
        label="Measured saving"
        value={savedEnergy(measured)}
        evidence={isSimulated ? "simulated" : "measured"}
        detail={
          measured.energy_share === null
            ? "Jobs under max-q-auto measure theirs"
            : rangeOf(measured)
        }
      />
      <Card
        label="Modelled saving"
        value={savedEnergy(modelled)}
        evidence={isSimulated ? "simulated" : "estimated"}
        detail={
          modelled.energy_share === null ? "For fixed profiles and limits" : rangeOf(modelled)
        }
      />
      <Card
        label="Carbon saved (CO₂e)"
        value={mass(total.carbon_kg)}
        evidence="estimated"
        detail={`By ${count(total.jobs, "job")}, with cooling`}
      />
      <Card
        label="Slowed most"
        value={slowest ? share(slowest.slowdown) : "none"}
        detail={
          slowest && (
            <>
              <a href={href("jobs", slowest.job_id)}>Job {slowest.name}</a>, by{" "}
              {basisWords[slowest.basis]}
            </>
          )
        }
      />
    </div>
  );
}

export const basisWords: Record<Schema<"SpeedBasis">, string> = {
  progress: "its progress",
  counters: "counters",
  clock: "the clock",
  model: "the model",
};

type Shares<Key extends string> = Record<Key | `${Key}_low` | `${Key}_high`, number | null>;

export function savedShare(of: Shares<"energy_share">): string {
  return interval(share, of.energy_share, of.energy_share_low, of.energy_share_high);
}

export function slowdownShare(of: Shares<"slowdown">): string {
  return interval(share, of.slowdown, of.slowdown_low, of.slowdown_high);
}
