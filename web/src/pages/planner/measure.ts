import type { Plan, PlanOutcome, Schema } from "../../api/types";
import { energy, type Figure, mass, withUnit } from "../../lib/format";

/** What a plan trades against its finish time. */
export interface Measure {
  name: "cost" | "carbon" | "energy";
  format: (value: Figure) => string;
  of: (outcome: PlanOutcome) => Figure;
  savedBy: (lever: Schema<"Lever">) => Figure;
}

export function measureOf(plan: Plan): Measure {
  if (plan.objective === "cost") {
    const format = (value: Figure) => withUnit(value, plan.site.price?.currency ?? "");
    return {
      name: "cost",
      format,
      of: (outcome) => outcome.cost,
      savedBy: (lever) => lever.saved_cost,
    };
  }
  if (plan.objective === "carbon" || (plan.objective === "time" && plan.site.grid)) {
    return {
      name: "carbon",
      format: mass,
      of: (outcome) => outcome.carbon_kg,
      savedBy: (lever) => lever.saved_carbon_kg,
    };
  }
  return {
    name: "energy",
    format: energy,
    of: (outcome) => outcome.facility_energy_kwh,
    savedBy: (lever) => lever.saved_facility_energy_kwh,
  };
}
