import type { Schema, Waste } from "../../api/types";
import {
  capitalised,
  duration,
  energy,
  type Figure,
  mass,
  number,
  share,
  watts,
  withUnit,
} from "../../lib/format";
import { setQuery } from "../../lib/route";
import { figureColumn, jobColumn, textColumn, totalledColumn } from "../../ui/columns";
import { Panel } from "../../ui/layout";
import { type Column, type ServerOrder, Table } from "../../ui/table";

type Figures = Schema<"WasteFigures">;
type Row = Schema<"WasteRow">;

function figureColumns(waste: Waste, total?: Figures): (Column<Figures> | false)[] {
  const currency = waste.sources[0]?.currency ?? "";
  const column = (
    title: string,
    orderKey: Waste["sort"],
    of: (row: Figures) => Figure,
    format: (value: Figure) => string,
  ) => ({ ...totalledColumn(title, of, format, total), orderKey });
  const cost = (value: Figure) => withUnit(value, currency);
  return [
    column("GPU-hours", "gpu-hours", (row) => row.gpu_hours, number),
    column("Energy", "energy", (row) => row.facility_energy_kwh, energy),
    column("Carbon", "carbon", (row) => row.carbon_kg, mass),
    Boolean(waste.sources[0]?.price) && column("Cost", "cost", (row) => row.cost, cost),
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
  const { now, total } = waste;
  const gpus = (row: Row) => `${number(row.wasted_gpus)} of ${number(row.held_gpus)}`;
  return [
    { title: "Cause", cell: (row) => <Cause of={row.cause} /> },
    ...figureColumns(waste, total),
    !now && totalledColumn("Of its GPU time", (row: Row) => row.wasted_share, share, total),
    now && { title: "GPUs", kind: "figure", cell: gpus, total: () => gpus(total) },
    now && totalledColumn("They draw", (row: Row) => row.gpu_power_w, watts, total),
    now && figureColumn("For", (row) => row.lasted_s, duration),
  ];
}

export function Ranking({ waste, by }: { waste: Waste; by: string }) {
  // The server gives only the most wasteful, so it is asked again for another order.
  const order: ServerOrder = {
    by: waste.sort,
    ascending: false,
    onChange: (next) => setQuery({ sort: next.by }),
  };
  const shared = { order, totalLabel: "All waste" };
  if (by === "user" || by === "account") {
    return (
      <Table
        {...shared}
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
    <Table<Schema<"WastefulJob">>
      {...shared}
      label="Waste by job"
      rows={waste.jobs}
      keyOf={(_, index) => index}
      columns={[
        jobColumn((job) => job.name),
        ...rowColumns(waste),
        textColumn("User", (job) => job.user),
        textColumn("Account", (job) => job.account),
      ]}
    />
  );
}

export function FigurePanel({
  title,
  waste,
  rows,
  total,
  note,
}: {
  title: string;
  waste: Waste;
  rows: [string, Figures][];
  total?: Figures;
  note: string;
}) {
  return (
    <Panel title={title}>
      <Table
        label={title}
        rows={rows.map(([name, figures]) => ({ name, ...figures }))}
        keyOf={(row) => row.name}
        columns={[{ title: "What", cell: (row) => row.name }, ...figureColumns(waste, total)]}
      />
      <p class="soft small">{note}</p>
    </Panel>
  );
}
