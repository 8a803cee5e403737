import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import type { Change } from "../../api/types";
import { useAction, useRemote } from "../../api/hooks";
import { count, number } from "../../lib/format";
import { compressHosts } from "../../lib/host-list";
import { href } from "../../lib/route";
import { useStore } from "../../lib/store";
import { countStates, StateBadge, StateBadges } from "../../ui/node-state";
import { Problem } from "../../ui/states";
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
  const { nodes } = latest.data ?? change;
  const counts = countStates(nodes);

  // An agent retries a failed GPU, so polling ends only when every node has applied the change.
  useEffect(() => setSettled(counts.applied === nodes.length), [counts.applied]);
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
        <StateBadges counts={{ ...counts, applied: 0 }} />
        <span class="row push">
          {!undone && <button onClick={() => undo.run(undoChange)}>Undo</button>}
          <button onClick={() => tracked.set(null)}>Dismiss</button>
        </span>
      </div>
      <div class="progress" aria-hidden="true">
        {(["applied", "failed", "pending"] as const).map((state) => (
          <i key={state} class={state} style={{ flexGrow: counts[state] }} />
        ))}
      </div>
      <UnappliedNodes nodes={nodes} />
      <Problem message={undo.error ?? latest.error?.message} />
    </section>
  );
}

export function ChangeTracker() {
  const current = useStore(tracked);
  return current && <Progress key={current.change.id} {...current} />;
}
