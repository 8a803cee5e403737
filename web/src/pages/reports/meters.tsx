import type { Report } from "../../api/types";
import { energy, type Figure, kilowatts, pue, share, time, withUnit } from "../../lib/format";
import { Facts, Panel } from "../../ui/layout";
import { Table } from "../../ui/table";

type SiteBalance = NonNullable<Report["meter"]>;

const ifKnown = (kwh: Figure) => kwh !== null && energy(kwh);
const reading = (kwh: Figure, coverage: number) =>
  kwh !== null && `${energy(kwh)}, measured for ${share(coverage)} of the period`;

function Site({ meter }: { meter: SiteBalance }) {
  if (meter.it_energy_kwh === null && meter.facility_energy_kwh === null) return null;
  return (
    <Panel title="The site's meters">
      <Facts
        rows={[
          ["Jobs", ifKnown(meter.job_energy_kwh)],
          ["Idle nodes", ifKnown(meter.idle_energy_kwh)],
          ["Unattributed", ifKnown(meter.unattributed_energy_kwh)],
          ["Other IT, which no job explains", ifKnown(meter.unexplained_it_kwh)],
          ["IT meter", reading(meter.it_energy_kwh, meter.it_coverage)],
          ["Cooling and losses", ifKnown(meter.cooling_and_losses_kwh)],
          ["Nodes, with no IT reading", ifKnown(meter.facility_only_nodes_kwh)],
          ["Their estimated cooling and losses", ifKnown(meter.facility_only_overhead_kwh)],
          ["Unexplained, with no IT reading", ifKnown(meter.unexplained_facility_kwh)],
          ["Facility meter", reading(meter.facility_energy_kwh, meter.facility_coverage)],
          ["Measured PUE", meter.pue !== null && pue(meter.pue)],
        ]}
      />
    </Panel>
  );
}

function Groups({ groups }: Pick<SiteBalance, "groups">) {
  if (groups.length === 0) return null;
  return (
    <Panel title="Groups' meters">
      <Table
        label="Groups' meters"
        rows={groups}
        keyOf={(row) => `${row.name} ${row.nodes}`}
        columns={[
          { title: "Group", kind: "prose", cell: (row) => row.name },
          { title: "IT meter", kind: "figure", cell: (row) => energy(row.it_energy_kwh) },
          { title: "Other IT", kind: "figure", cell: (row) => energy(row.unexplained_it_kwh) },
          { title: "Facility", kind: "figure", cell: (row) => energy(row.facility_energy_kwh) },
          { title: "PUE", kind: "figure", cell: (row) => pue(row.pue) },
        ]}
      />
    </Panel>
  );
}

function Demand({ charges }: { charges: Report["demand_charges"] }) {
  if (charges.length === 0) return null;
  return (
    <Panel title="Demand charges">
      <Table
        label="Demand charges"
        rows={charges}
        keyOf={(row) => `${row.month} ${row.name}`}
        columns={[
          { title: "Month", cell: (row) => row.month },
          { title: "Charge", kind: "prose", cell: (row) => row.name },
          { title: "Peak", kind: "figure", cell: (row) => kilowatts(row.peak_kw) },
          { title: "From (UTC)", cell: (row) => time(row.peak_start) },
          {
            title: "Cost",
            kind: "figure",
            cell: ({ cost, currency, lower_bound }) =>
              `${lower_bound && cost !== null ? "at least " : ""}${withUnit(cost, currency)}`,
          },
          { title: "Evidence", cell: (row) => row.evidence },
        ]}
      />
    </Panel>
  );
}

export function Meters({ report }: { report: Report }) {
  return (
    <>
      {report.meter && <Site meter={report.meter} />}
      {report.meter && <Groups groups={report.meter.groups} />}
      <Demand charges={report.demand_charges} />
    </>
  );
}
