import type { Overview } from "../../api/cluster";
import { capitalised } from "../../lib/format";
import { href } from "../../lib/route";
import { Icon } from "../../ui/icon";
import { Panel } from "../../ui/layout";
import { StateBadges } from "../../ui/node-state";
import { Empty } from "../../ui/states";

export function AttentionPanel({ now }: { now: Overview }) {
  const { total, applied } = now.nodes;
  return (
    <Panel title="Needs attention">
      <StateBadges counts={now.nodes} />
      {now.attention.length > 0 && (
        <ul class="attention">
          {now.attention.map(({ severity, message, nodes }, index) => (
            <li key={index} class={severity}>
              <Icon name={severity} />
              <div>
                <span class="unseen">{severity}: </span>
                {capitalised(message)}
                {nodes && <a href={href("nodes", "", { search: nodes })}>{nodes}</a>}
              </div>
            </li>
          ))}
        </ul>
      )}
      {now.attention.length === 0 && total > 0 && applied === total && (
        <Empty title="Nothing needs attention">
          Every node is reporting, and has what the server wants.
        </Empty>
      )}
      {now.attention.length === 0 && total === 0 && <Empty title="No agent has connected yet" />}
    </Panel>
  );
}
