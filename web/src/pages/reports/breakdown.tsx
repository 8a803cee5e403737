import type { Report, Schema } from "../../api/types";
import { capitalised, energy, type Figure, mass, number, ratio, share, withUnit } from "../../lib/format";
import { figureColumn, textColumn, totalledColumn } from "../../ui/columns";
import { Meter, Panel } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";

type Row = Schema<"ReportRow">;

const pageSize = 20;

export function Breakdown({ report }: { report: Report }) {
  const { total } = report;
  const keys = report.by.split(",");
  const keyColumns = keys.map(
    (key): Column<Row> => ({
      ...textColumn(capitalised(key), (row: Row) => row.keys?.[key] ?? row.name),
      kind: keys.length === 1 ? "prose" : undefined,
    }),
  );
  const shareOf = (row: Row) => ratio(row.it_energy_kwh, total.it_energy_kwh);
  const cost = (value: Figure) => withUnit(value, report.sources[0]?.currency ?? "");
  return (
    <Panel title={`By ${keys.join(" and ")}`}>
      <Table<Row>
        label={`Usage by ${keys.join(" and ")}`}
        rows={report.groups}
        keyOf={(_, index) => index}
        pageSize={pageSize}
        columns={[
          ...keyColumns,
          totalledColumn("Jobs", (row) => row.jobs, number, total),
          totalledColumn("GPU-hours", (row) => row.gpu_hours, number, total),
          totalledColumn("IT energy", (row) => row.it_energy_kwh, energy, total),
          totalledColumn("Facility energy", (row) => row.facility_energy_kwh, energy, total),
          totalledColumn("Carbon", (row) => row.carbon_kg, mass, total),
          total.cost !== null && totalledColumn("Cost", (row) => row.cost, cost, total),
          {
            ...figureColumn("Share of IT energy", shareOf, share),
            cell: (row) => (
              <>
                {share(shareOf(row))} <Meter share={shareOf(row)} />
              </>
            ),
          },
        ]}
      />
    </Panel>
  );
}
