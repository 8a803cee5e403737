import type { NodeState, Schema } from "../api/types";
import { number } from "../lib/format";
import { Icon } from "./icon";

type StateCounts = Schema<"StateCounts">;

/** The worst comes first, which is the order in which lists show them. */
export const nodeStates: NodeState[] = [
  "failed",
  "silent",
  "stale",
  "pending",
  "waking",
  "asleep",
  "applied",
];

export const stateMeanings: Record<NodeState, string> = {
  applied: "It has what the server wants.",
  pending: "It has not yet confirmed the latest change.",
  failed: "It could not apply what the server wants.",
  stale: "Its agent's last report is overdue.",
  silent: "Its agent is not reporting.",
  asleep: "It was idle, and is switched off or shutting down.",
  waking: "It was asleep, and is booting.",
};

export function isReporting(state: NodeState): boolean {
  return state === "applied" || state === "pending" || state === "failed";
}

/** It has an icon and a word, so that it does not rely on colour alone. */
export function StateBadge({ state, count }: { state: NodeState; count?: number }) {
  return (
    <span class={`badge ${state}`} title={stateMeanings[state]}>
      <Icon name={state} />
      {count === undefined ? state : `${number(count)} ${state}`}
    </span>
  );
}

export function WarningBadge({ children }: { children: string }) {
  return (
    <span class="badge warning">
      <Icon name="warning" />
      {children}
    </span>
  );
}

export function StateBadges({ counts }: { counts: Partial<StateCounts> }) {
  return (
    <span class="badges">
      {nodeStates
        .filter((state) => counts[state])
        .map((state) => (
          <StateBadge key={state} state={state} count={counts[state]} />
        ))}
    </span>
  );
}

export function countStates(nodes: { state: NodeState }[]): StateCounts {
  const counts = { applied: 0, pending: 0, failed: 0, stale: 0, silent: 0, asleep: 0, waking: 0 };
  for (const { state } of nodes) counts[state] += 1;
  return counts;
}

export function ProfileName({ profile, locked }: { profile: string | null; locked: boolean }) {
  if (profile === null) return <span class="soft">none set</span>;
  return (
    <span>
      {profile}{" "}
      {locked && (
        <span class="badge" title="Jobs cannot choose another profile.">
          <Icon name="lock" />
          locked
        </span>
      )}
    </span>
  );
}
