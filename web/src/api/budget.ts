import type { Figure } from "./cluster";

export interface PowerLimit {
  limit_w: number;
  on: "it" | "facility";
  group: string | null;
  from: string | null;
  until: string | null;
  shadow: boolean;
}

export type LimitState = "scheduled" | "met" | "lowering" | "exceeded" | "shadow" | "ended";

export interface LimitStatus extends PowerLimit {
  name: string;
  state: LimitState;
  nodes: number;
  it_limit_w: number;
  bound_w: number;
  it_power_w: Figure;
  busy_gpus: number;
  capped_gpus: number;
  slowdown: Figure;
  day_capping_share: Figure;
  day_slowdown: Figure;
}

export interface LimitPreview {
  nodes: number;
  floor_w: number;
  reachable: boolean;
  it_power_w: Figure;
  unknown_nodes: number;
  busy_gpus: number;
  capped_gpus: number;
  slowdown: number;
  worst_slowdown: number;
  full_load_slowdown: Figure;
}

export interface CappedJob {
  job_id: string;
  gpus: number;
  cap_w: number;
  demand_w: number;
  slowdown: number;
  limit: string;
  shadow: boolean;
  promise_kept: boolean;
}

export interface DeferredJob {
  job_id: string;
  gpus: number;
  start: string;
  finish_by: string;
}

export interface Budget {
  limits: LimitStatus[];
  jobs: CappedJob[];
  alarms: { severity: "error" | "warning"; message: string; nodes: string }[];
  deferred: DeferredJob[];
  preview: LimitPreview | null;
}
