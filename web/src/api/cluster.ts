/** A figure that is null where it is unknown. */
export type Figure = number | null;

export type Role = "administrator" | "viewer" | "user";

export interface Session {
  user: string;
  role: Role;
  csrf_token: string;
  simulated: boolean;
  cluster: string | null;
  version: string;
}

/** The worst comes first, which is the order in which lists show them. */
export const nodeStates = ["failed", "silent", "stale", "pending", "applied"] as const;
export type NodeState = (typeof nodeStates)[number];
export type StateCounts = Record<NodeState, number>;

export interface Sample {
  time: string;
  it_power_kw: Figure;
  facility_power_kw: Figure;
  pue: Figure;
  carbon_g_per_kwh: Figure;
}

export interface Attention {
  severity: "warning" | "error";
  message: string;
  nodes: string | null;
}

export interface Overview extends Sample {
  nodes: StateCounts & { total: number };
  gpus: Figure;
  busy_gpus: Figure;
  jobs_running: Figure;
  gpu_power_kw: Figure;
  carbon_kg_per_h: Figure;
  grid_source: string | null;
  basis: string | null;
  attention: Attention[];
  history: Sample[];
}

export interface ClusterNode {
  name: string;
  state: NodeState;
  last_seen: string | null;
  message: string | null;
  rack: string | null;
  groups: string[];
  profile: string | null;
  origin: string | null;
  locked: boolean;
  profiles_in_force: string[];
  gpu_model: string | null;
  gpus: Figure;
  busy_gpus: Figure;
  gpu_power_w: Figure;
  gpu_power_limit_w: Figure;
  it_power_w: Figure;
}

export interface GpuSetting {
  power_limit_w: Figure;
  text: string;
}

export interface Gpu {
  index: number;
  uuid: string;
  profile: string | null;
  origin: string;
  method: string;
  locked: boolean;
  in_sync: boolean;
  power_w: Figure;
  enforced_power_limit_w: Figure;
  baseline: GpuSetting;
  wanted: GpuSetting;
  applied: GpuSetting;
  throttle_reasons: string[];
  jobs: string[];
  notes: string[];
  error: string | null;
}

export interface NodeJob {
  job_id: string;
  user: string;
  start: string;
  gpus: string[];
  asked: string | null;
  profile: string;
  notes: string[];
}

export interface NodeDetail extends ClusterNode {
  gpu_status: Gpu[];
  jobs: NodeJob[];
}

export const groupKinds = ["hosts", "partition", "rack"] as const;

export interface Group {
  name: string;
  kind: (typeof groupKinds)[number];
  nodes: string;
  follows_slurm: boolean;
  node_count: number;
  profile: string | null;
  locked: boolean;
  states: StateCounts;
}

export interface Profile {
  name: string;
  description: string;
}

export interface Preview {
  nodes: Figure;
  gpus: Figure;
  busy_gpus: Figure;
  affected_busy_gpus: Figure;
  gpu_power_now_w: Figure;
  gpu_power_after_w: Figure;
  slowdown: Figure;
  notes: string[];
}

export interface Change {
  id: number | string | null;
  preview: Preview | null;
  nodes: { name: string; state: "applied" | "pending" | "failed"; message: string | null }[];
}

export interface AuditEntry {
  id: number;
  time: string;
  who: string;
  action: string;
  target: string;
  before: unknown;
  after: unknown;
}
