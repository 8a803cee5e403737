import type { Overview } from "../../api/types";
import { Concerns } from "../../ui/concerns";
import { Panel } from "../../ui/layout";
import { StateBadges } from "../../ui/node-state";
import { Empty } from "../../ui/states";

export function AttentionPanel({ now }: { now: Overview }) {
  const { total, applied } = now.nodes;
  return (
    <Panel title="Needs attention">
      <StateBadges counts={now.nodes} />
      <Concerns items={now.attention} />
      {now.attention.length === 0 && total > 0 && applied === total && (
        <Empty title="Nothing needs attention">
          Every node is reporting, and has what the server wants.
        </Empty>
      )}
      {now.attention.length === 0 && total === 0 && <Empty title="No agent has connected yet" />}
    </Panel>
  );
}
