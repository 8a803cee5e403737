import type { Receipt } from "../../api/types";
import { capitalised, energy, epoch, minute, share } from "../../lib/format";

const activities = ["working", "idle", "empty", "hung", "unknown"] as const;
type Step = NonNullable<Receipt["power"]>[number];

function stepText({ start, activity }: Step): string {
  const parts = activities
    .filter((name) => activity[`${name}_share`])
    .map((name) => `${share(activity[`${name}_share`])} ${name}`);
  return `${minute(epoch(start))}: ${parts.join(", ")}`;
}

/** Its columns stand under the steps of the power chart. */
export function ActivityBand({ job }: { job: Receipt }) {
  const { activity, power: steps = [] } = job;
  if (activity.working_share === null) {
    return <p class="soft small">What its GPUs did is unknown.</p>;
  }
  const seen = activities.filter((name) => (activity[`${name}_share`] ?? 0) >= 0.0005);
  const summary = seen.map((name) => `${share(activity[`${name}_share`])} ${name}`).join(", ");
  return (
    <div>
      <div class="activity-band" role="img" aria-label={`GPU activity: ${summary}`}>
        {steps.map((step) => (
          <div key={step.start} title={stepText(step)}>
            {activities.map((name) => (
              <i
                key={name}
                class={`activity-${name}`}
                style={{ flexGrow: step.activity[`${name}_share`] ?? 0 }}
              />
            ))}
          </div>
        ))}
      </div>
      <div class="legend">
        {seen.map((name) => (
          <span key={name}>
            <i class={`swatch activity-${name}`} /> {capitalised(name)}{" "}
            <b>{share(activity[`${name}_share`])}</b>
            {energy(activity[`${name}_energy_kwh`])}
          </span>
        ))}
      </div>
    </div>
  );
}
