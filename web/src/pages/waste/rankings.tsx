import type { Schema, Waste } from "../../api/types";
import {
  capitalised,
  duration,
  energy,
  mass,
  number,
  share,
  watts,
  withUnit,
} from "../../lib/format";
import { href } from "../../lib/route";
import { Panel } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";

type Figures = Schema<"WasteFigures">;
type Row = Schema<"WasteRow">;

function figureColumns(waste: Waste): (Column<Figures> | false)[] {
  const currency = waste.sources[0]?.currency ?? "";
  return [
    { title: "GPU-hours", kind: "figure", cell: (row) => number(row.gpu_hours) },
    { title: "Energy", kind: "figure", cell: (row) => energy(row.facility_energy_kwh) },
    { title: "Carbon", kind: "figure", cell: (row) => mass(row.carbon_kg) },
    Boolean(waste.sources[0]?.price) && {
      title: "Cost",
      kind: "figure",
      cell: (row) => withUnit(row.cost, currency),
    },
  ];
}

function Cause({ of }: { of: Row["cause"] }) {
  if (of === null) return null;
  return (
    <span class="cause">
      <i class={`swatch activity-${of}`} /> {capitalised(of)}
    </span>
  );
}

function rowColumns(waste: Waste): (Column<Row> | false)[] {
  return [
    { title: "Cause", cell: (row) => <Cause of={row.cause} /> },
    ...figureColumns(waste),
    !waste.now && {
      title: "Of its GPU time",
      kind: "figure",
      cell: (row) => share(row.wasted_share),
    },
    waste.now && {
      title: "GPUs",
      kind: "figure",
      cell: (row) => `${number(row.wasted_gpus)} of ${number(row.held_gpus)}`,
    },
    waste.now && { title: "They draw", kind: "figure", cell: (row) => watts(row.gpu_power_w) },
    waste.now && { title: "For", kind: "figure", cell: (row) => duration(row.lasted_s) },
  ];
}

export function Ranking({ waste, by }: { waste: Waste; by: string }) {
  if (by === "user" || by === "account") {
    return (
      <Table
        label={`Waste by ${by}`}
        rows={by === "user" ? waste.users : waste.accounts}
        keyOf={(row) => row.name}
        columns={[
          { title: capitalised(by), kind: "prose", cell: (row) => row.name },
          ...rowColumns(waste),
        ]}
      />
    );
  }
  return (
    <Table
      label="Waste by job"
      rows={waste.jobs}
      keyOf={(_, index) => index}
      columns={[
        { title: "Job", cell: (job) => <a href={href("jobs", job.job_id)}>{job.name}</a> },
        ...rowColumns(waste),
        { title: "User", cell: (job) => job.user },
        { title: "Account", cell: (job) => job.account },
      ]}
    />
  );
}

export function FigurePanel({
  title,
  waste,
  rows,
  note,
}: {
  title: string;
  waste: Waste;
  rows: [string, Figures][];
  note: string;
}) {
  return (
    <Panel title={title}>
      <Table
        label={title}
        rows={rows.map(([name, figures]) => ({ name, ...figures }))}
        keyOf={(row) => row.name}
        columns={[{ title: "What", cell: (row) => row.name }, ...figureColumns(waste)]}
      />
      <p class="soft small">{note}</p>
    </Panel>
  );
}
