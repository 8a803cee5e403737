import type { ClusterNode } from "../../api/types";
import { useGpuEvidence, useMayWrite } from "../../api/hooks";
import { number, ratio, sumOf, unknown, watts } from "../../lib/format";
import { href, setQuery } from "../../lib/route";
import { Meter } from "../../ui/layout";
import { isReporting, ProfileName, StateBadge, WarningBadge } from "../../ui/node-state";
import { type Column, Table } from "../../ui/table";

interface NodeTableProps {
  rows: ClusterNode[];
  /** The rows of every page, which the box in the heading selects. */
  matching: ClusterNode[];
  sort: string;
  selected: ReadonlySet<string>;
  onSelect: (nodes: ClusterNode[], on: boolean) => void;
}

function State({ node: { state, message, warnings } }: { node: ClusterNode }) {
  const warning = state === "applied" ? warnings[0] : undefined;
  return (
    <>
      {warning ? <WarningBadge>held back</WarningBadge> : <StateBadge state={state} />}{" "}
      <span class="soft small">{warning ?? message}</span>
    </>
  );
}

export function NodeTable({ rows, matching, sort, selected, onSelect }: NodeTableProps) {
  const evidence = useGpuEvidence();
  const mayWrite = useMayWrite();
  const tick = (label: string, nodes: ClusterNode[]) => {
    const ticked = nodes.filter((node) => selected.has(node.name)).length;
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={ticked === nodes.length}
        indeterminate={ticked > 0 && ticked < nodes.length}
        onChange={(event) => onSelect(nodes, event.currentTarget.checked)}
      />
    );
  };
  const sortable = (title: string, by: string, way: Column<ClusterNode>["sorted"]) => ({
    title,
    sorted: sort === by ? way : undefined,
    head: (
      <button class="sort" onClick={() => setQuery({ sort: by, offset: null })}>
        {title}
      </button>
    ),
  });
  return (
    <Table
      label="Nodes"
      rows={rows}
      totalLabel="All that match"
      keyOf={(node) => node.name}
      classOf={(node) => (selected.has(node.name) ? "marked" : "")}
      columns={[
        mayWrite && {
          title: "Select",
          kind: "tick",
          head: tick("Select all that match", matching),
          cell: (node) => tick(`Select ${node.name}`, [node]),
        },
        {
          ...sortable("Node", "name", "ascending"),
          cell: ({ name }) => <a href={href("nodes", name)}>{name}</a>,
        },
        {
          ...sortable("State", "state", "ascending"),
          kind: "prose",
          cell: (node) => <State node={node} />,
        },
        {
          title: "Groups",
          kind: "prose",
          cell: (node) => <span class="soft">{node.groups.join(", ")}</span>,
        },
        { title: "Default profile", cell: (node) => <ProfileName {...node} /> },
        {
          title: "In force",
          kind: "prose",
          cell: (node) => (isReporting(node.state) && node.profiles_in_force.join(", ")) || unknown,
        },
        {
          title: "Busy GPUs",
          kind: "figure",
          cell: (node) =>
            isReporting(node.state) ? `${number(node.busy_gpus)} of ${number(node.gpus)}` : unknown,
          total: () =>
            sumOf(
              matching.map((node) => node.busy_gpus),
              number,
            ),
        },
        {
          ...sortable(`GPU power (${evidence})`, "power", "descending"),
          kind: "figure",
          total: () =>
            sumOf(
              matching.map((node) => node.gpu_power_w),
              watts,
            ),
          cell: (node) => (
            <>
              {watts(node.gpu_power_w)}{" "}
              <Meter share={ratio(node.gpu_power_w, node.gpu_power_limit_w)} />
            </>
          ),
        },
      ]}
    />
  );
}
