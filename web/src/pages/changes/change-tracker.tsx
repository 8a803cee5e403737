import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import type { Change } from "../../api/cluster";
import { useAction, useRemote } from "../../api/hooks";
import { count, number } from "../../lib/format";
import { compressHosts } from "../../lib/host-list";
import { href } from "../../lib/route";
import { useStore } from "../../lib/store";
import { countStates, StateBadge, StateBadges } from "../../ui/node-state";
import { Problem } from "../../ui/states";
import { type Tracked, tracked } from "./tracked";

const watchMs = 1_000;

/** Says each failure or delay once, for all the nodes that it is true of. */
function Stragglers({ nodes }: { nodes: Change["nodes"] }) {
  const alike = new Map<string, Change["nodes"][number] & { names: string[] }>();
  for (const node of nodes.filter(({ state }) => state !== "applied")) {
    const key = `${node.state} ${node.message ?? ""}`;
    if (!alike.has(key)) alike.set(key, { ...node, names: [] });
    alike.get(key)?.names.push(node.name);
  }
  if (alike.size === 0) return null;
  return (
    <ul class="stragglers">
      {[...alike].map(([key, { state, message, names }]) => (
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
  const latest = useRemote<Change>(settled ? null : apiUrl(["changes", id]), watchMs);
  const undo = useAction();
  const box = useRef<HTMLElement>(null);
  const { nodes } = latest.data ?? change;
  const counts = countStates(nodes);

  // An agent tries a failed GPU again, so only success everywhere ends the watch.
  useEffect(() => setSettled(counts.applied === nodes.length), [counts.applied]);
  useEffect(() => box.current?.focus(), []);

  const takeBack = async () => {
    const undoing = await send<Change>("POST", apiUrl(["changes", id, "undo"]), {});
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
          {!undone && <button onClick={() => undo.run(takeBack)}>Undo</button>}
          <button onClick={() => tracked.set(null)}>Dismiss</button>
        </span>
      </div>
      <div class="progress" aria-hidden="true">
        {(["applied", "failed", "pending"] as const).map((state) => (
          <i key={state} class={state} style={{ flexGrow: counts[state] }} />
        ))}
      </div>
      <Stragglers nodes={nodes} />
      <Problem message={undo.error ?? latest.error?.message} />
    </section>
  );
}

export function ChangeTracker() {
  const current = useStore(tracked);
  return current && <Progress key={current.change.id} {...current} />;
}
