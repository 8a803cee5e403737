import type { ComponentChildren } from "preact";

import type { LimitStatus } from "../../api/types";
import { useGpuEvidence, useMayWrite } from "../../api/hooks";
import { count, duration, epoch, number, ratio, share, time, watts } from "../../lib/format";
import { href } from "../../lib/route";
import { figureColumn } from "../../ui/columns";
import { Meter } from "../../ui/layout";
import { Table } from "../../ui/table";
import { drawText } from "./draw";

export type LimitTask = { verb: "Edit" | "Remove"; limit: LimitStatus } | { verb: "New" };

const badgeClasses: Record<LimitStatus["state"], string> = {
  met: "applied",
  lowering: "pending",
  exceeded: "failed",
  scheduled: "",
  shadow: "",
  ended: "",
};

function windowOf({ from, until }: LimitStatus): string {
  if (from && until) return `${time(from)} UTC for ${duration(epoch(until) - epoch(from))}`;
  if (from) return `from ${time(from)} UTC`;
  return until ? `until ${time(until)} UTC` : "always";
}

const spanOf = (average?: number | null) => (average ? ` over ${duration(average)}` : "");

function Lines({ first, second }: { first: ComponentChildren; second: string | false }) {
  return (
    <>
      {first}
      {second && <div class="soft small">{second}</div>}
    </>
  );
}

function Effect({ limit }: { limit: LimitStatus }) {
  const { capped_gpus, busy_gpus, slowdown, shadow, day_capping_share, day_slowdown } = limit;
  const now =
    capped_gpus === 0
      ? "none now"
      : `${shadow ? "would cap" : "caps"} ${number(capped_gpus)} of ${count(busy_gpus, "GPU")}, ${share(slowdown)} slower`;
  const day =
    !!day_capping_share &&
    `last day: ${share(day_capping_share)} of the time, ${share(day_slowdown)} slower`;
  return <Lines first={slowdown === null ? "–" : now} second={day} />;
}

interface LimitTableProps {
  limits: LimitStatus[];
  onTask: (task: LimitTask) => void;
}

export function LimitTable({ limits, onTask }: LimitTableProps) {
  const mayWrite = useMayWrite();
  const evidence = useGpuEvidence();
  const actions = (limit: LimitStatus) =>
    (["Edit", "Remove"] as const).map((verb) => (
      <button
        key={verb}
        class="compact quiet"
        aria-label={`${verb}: ${limit.name}`}
        onClick={() => onTask({ verb, limit })}
      >
        {verb}
      </button>
    ));
  const covers = ({ group }: LimitStatus) =>
    group === null ? "the cluster" : <a href={href("nodes", "", { group })}>{group}</a>;
  return (
    <>
      <Table<LimitStatus>
        label="Limits"
        rows={limits}
        keyOf={(limit) => limit.name}
        columns={[
          {
            title: "Name",
            value: (limit) => limit.name,
            cell: (limit) => <Lines first={limit.name} second={windowOf(limit)} />,
          },
          {
            title: "Covers",
            cell: (limit) => <Lines first={covers(limit)} second={count(limit.nodes, "node")} />,
          },
          {
            title: "State",
            cell: ({ state }) => <span class={`badge ${badgeClasses[state]}`}>{state}</span>,
          },
          {
            title: "Limit",
            kind: "figure",
            value: (limit) => limit.it_limit_w,
            cell: ({ limit_w, on, it_limit_w, average_s }) => (
              <Lines
                first={`${watts(limit_w)} ${on === "it" ? "IT" : on}${spanOf(average_s)}`}
                second={on !== "it" && `about ${watts(it_limit_w)} IT`}
              />
            ),
          },
          {
            title: "Draws",
            kind: "figure",
            value: (limit) => limit.known_power_w,
            cell: ({ known_power_w, unknown_nodes, it_limit_w, mean_w }) => (
              <>
                {drawText(known_power_w, unknown_nodes)}{" "}
                <Meter share={ratio(known_power_w, it_limit_w)} />
                {mean_w !== null && <div class="soft small">mean {watts(mean_w)}</div>}
              </>
            ),
          },
          figureColumn("Worst case", (limit) => limit.bound_w, watts),
          { title: "Effect, estimated", kind: "prose", cell: (limit) => <Effect limit={limit} /> },
          mayWrite && { title: "Actions", kind: "figure", cell: actions },
        ]}
      />
      <p class="soft small">
        “Draws” is IT power now: {evidence} for GPUs, and estimated for hosts with no sensor. The
        worst-case power is what the caps allow, with silent nodes at the highest caps that they
        might hold.
      </p>
    </>
  );
}
