import type { Plan, PlanOutcome } from "../../api/types";
import { epoch } from "../../lib/format";
import type { Route } from "../../lib/route";
import { samePlan } from "./frontier";
import type { Values } from "./job-form";

// The address has `kind`, the form's fields, `planned` once Plan was pressed for just these, and
// `choice` for another plan than the recommended one. The plan itself is made again from them.

export const startNow = "now";

/** The address leaves out blank fields, but always has the model once it has the form. */
export function formIn(query: Route["query"], example: Values): Values {
  const fields = Object.entries(example);
  return Object.fromEntries(
    fields.map(([key, usual]) => [key, query[key] ?? (query.model ? "" : usual)]),
  );
}

export function choiceText(plan: Plan, outcome: PlanOutcome): string | null {
  if (samePlan(outcome, plan.recommended)) return null;
  if (samePlan(outcome, plan.start_now)) return startNow;
  return [outcome.gpus, outcome.profile, outcome.finish].join(" ");
}

/** Times move when a plan is made again, so this takes the nearest finish of those alike. */
export function chosenIn(plan: Plan, choice = ""): PlanOutcome {
  if (choice === startNow) return plan.start_now;
  const [gpus, profile, finish = ""] = choice.split(" ");
  const distance = (outcome: PlanOutcome) => Math.abs(epoch(outcome.finish) - epoch(finish));
  const alike = plan.frontier.filter(
    (outcome) => outcome.gpus === Number(gpus) && outcome.profile === profile,
  );
  return alike.sort((a, b) => distance(a) - distance(b))[0] ?? plan.recommended;
}
