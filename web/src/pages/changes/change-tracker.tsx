import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import type { Change } from "../../api/types";
import { useAction, useRemote } from "../../api/hooks";
import { count, number } from "../../lib/format";
import { compressHosts } from "../../lib/host-list";
import { href } from "../../lib/route";
import { useStore } from "../../lib/store";
import { countStates, StateBadge, StateBadges, WarningBadge } from "../../ui/node-state";
import { Problem } from "../../ui/states";
import { Overrides } from "./overrides";
import { type Tracked, tracked } from "./tracked";

const pollMs = 1_000;

/** The nodes that have not applied the change, grouped by state and message. */
function UnappliedNodes({ nodes }: { nodes: Change["nodes"] }) {
  const groups = new Map<string, Change["nodes"][number] & { names: string[] }>();
  for (const node of nodes.filter(({ state }) => state !== "applied")) {
    const key = `${node.state} ${node.message}`;
    if (!groups.has(key)) groups.set(key, { ...node, names: [] });
    groups.get(key)?.names.push(node.name);
  }
  if (groups.size === 0) return null;
  return (
    <ul class="unapplied">
      {[...groups].map(([key, { state, message, names }]) => (
        <li key={key}>
          <StateBadge state={state} />{" "}
          <a href={href("nodes", "", { search: compressHosts(names) })}>{compressHosts(names)}</a>{" "}
          {message}
        </li>
      ))}
    </ul>
  );
}

function Progress({ change, what, undone }: Tracked) {
  const id = String(change.id);
  const [settled, setSettled] = useState(false);
  const latest = useRemote(settled ? null : apiUrl("/api/v1/changes/{id}", { id }), pollMs);
  const undo = useAction();
  const box = useRef<HTMLElement>(null);
  const { nodes, overrides } = latest.data ?? change;
  const overridden = nodes.filter((node) => node.overridden).length;
  const counts = countStates(nodes.filter((node) => !node.overridden));
  const isWhole = counts.applied === nodes.length && overrides.length === 0;

  // Agents retry failed GPUs and jobs end, so polling goes on until every GPU has the change.
  useEffect(() => setSettled(isWhole), [isWhole]);
  useEffect(() => box.current?.focus(), []);

  const undoChange = async () => {
    const undoing = await send("post", apiUrl("/api/v1/changes/{id}/undo", { id }));
    tracked.set({ change: undoing, what, undone: true });
  };
  return (
    <section class="panel tracker" aria-label="Latest change" ref={box} tabIndex={-1}>
      <div class="row">
        <b>
          {undone ? "Undo" : "Change"}: {what}
        </b>
        <span role="status">
          {number(counts.applied)} of {count(nodes.length, "node")} applied
        </span>
        {overridden > 0 && <WarningBadge>{`${number(overridden)} overridden`}</WarningBadge>}
        <StateBadges counts={{ ...counts, applied: 0 }} />
        <span class="row push">
          {!change.changed && <span class="soft">It was set already.</span>}
          {change.changed && !undone && <button onClick={() => undo.run(undoChange)}>Undo</button>}
          <button onClick={() => tracked.set(null)}>Dismiss</button>
        </span>
      </div>
      <div class="progress" aria-hidden="true">
        {(["applied", "failed", "pending"] as const).map((state) => (
          <i key={state} class={state} style={{ flexGrow: counts[state] }} />
        ))}
        <i class="overridden" style={{ flexGrow: overridden }} />
      </div>
      <Overrides items={overrides} />
      <UnappliedNodes nodes={nodes} />
      <Problem message={undo.error ?? latest.error?.message} />
    </section>
  );
}

export function ChangeTracker() {
  const current = useStore(tracked);
  return current && <Progress key={current.change.id} {...current} />;
}
