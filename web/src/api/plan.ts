import type { Figure } from "./cluster";

export interface PlannerChoices {
  models: string[];
  precisions: string[];
  objectives: string[];
  cluster: string | null;
  max_gpus: Figure;
  site: string | null;
}

export interface Outcome {
  start: string;
  finish: string;
  duration_s: number;
  duration_s_low: number;
  duration_s_high: number;
  facility_energy_kwh: number;
  carbon_kg: Figure;
  water_l: Figure;
  cost: Figure;
  mean_pue: Figure;
  peak_it_kw: Figure;
  profile: string;
  gpus: number;
  sbatch_options: string[];
  megatron_flags: string[] | null;
}

export interface Lever {
  lever: string;
  saved_facility_energy_kwh: Figure;
  saved_carbon_kg: Figure;
  saved_cost: Figure;
  finish_delay_s: Figure;
}

export interface Plan {
  objective: string;
  deadline: string | null;
  site: { grid: { source: string } | null; price: { currency: string } | null };
  baseline: Outcome;
  recommended: Outcome;
  frontier: Outcome[];
  levers: Lever[];
  notes: string[];
  warnings: string[];
}
