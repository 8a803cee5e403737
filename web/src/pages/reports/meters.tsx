import type { Report, Schema } from "../../api/types";
import { count, energy, type Figure, kilowatts, pue, ratio, share, sumOf, time, withUnit } from "../../lib/format";
import { figureColumn, textColumn, timeColumn } from "../../ui/columns";
import { Concerns } from "../../ui/concerns";
import { Evidence, Meter, Panel } from "../../ui/layout";
import { Table } from "../../ui/table";

type SiteBalance = NonNullable<Report["meter"]>;
type Charge = Report["demand_charges"][number];
type MeterFinding = Schema<"Balance">["findings"][number];

interface Part {
  name: string;
  kwh: Figure;
  /** A meter's reading, which the parts above it add up to. */
  coverage?: number;
}

const findingWords: Record<MeterFinding["kind"], [string, string]> = {
  it_below_nodes: ["IT meter read less than its nodes", "the nodes'"],
  facility_below_nodes: ["facility meter read less than its nodes", "the nodes'"],
  facility_below_it: ["facility meter read less than the IT meter", "the IT meter's"],
  pue_too_high: ["facility meter read too much for a PUE", "the IT energy's"],
};

function concernsOf(owner: string, findings: MeterFinding[]) {
  return findings.map(({ kind, first, hours, read_kwh, compared_with_kwh }) => {
    const [what, other] = findingWords[kind];
    const amounts = `${energy(read_kwh)} against ${other} ${energy(compared_with_kwh)}`;
    const when = `in ${count(hours, "hour")}, first at ${time(first)} UTC`;
    return { severity: "warning" as const, message: `${owner} ${what} ${when}: ${amounts}.` };
  });
}

/** The parts add up to the IT meter, and with the rest to the facility's. */
function partsOf(meter: SiteBalance): Part[] {
  const itOnly = meter.facility_energy_kwh !== null && meter.it_only_kwh > 0;
  return [
    { name: "Jobs", kwh: meter.job_energy_kwh },
    { name: "Idle nodes", kwh: meter.idle_energy_kwh },
    { name: "Unattributed", kwh: meter.unattributed_energy_kwh },
    { name: "Other IT, which no job explains", kwh: meter.unexplained_it_kwh },
    { name: "IT meter", kwh: meter.it_energy_kwh, coverage: meter.it_coverage },
    { name: "Less IT with no facility reading", kwh: itOnly ? -meter.it_only_kwh : null },
    { name: "Cooling and losses", kwh: meter.cooling_and_losses_kwh },
    { name: "Nodes, with no IT reading", kwh: meter.facility_only_nodes_kwh },
    { name: "Their estimated cooling and losses", kwh: meter.facility_only_overhead_kwh },
    { name: "Unexplained, with no IT reading", kwh: meter.unexplained_facility_kwh },
    { name: "Facility meter", kwh: meter.facility_energy_kwh, coverage: meter.facility_coverage },
  ].filter(({ kwh }) => kwh !== null);
}

function Site({ meter }: { meter: SiteBalance }) {
  const whole = meter.facility_energy_kwh ?? meter.it_energy_kwh;
  if (whole === null) return null;
  const shareOf = ({ kwh }: Part) => ratio(kwh, whole);
  return (
    <Panel
      title="Against the site's meters"
      aside={meter.pue !== null && <span>Measured PUE {pue(meter.pue)}</span>}
    >
      <Concerns items={concernsOf("The site's", meter.findings)} />
      <Table<Part>
        label="The balance"
        rows={partsOf(meter)}
        keyOf={(part) => part.name}
        classOf={({ coverage }) => (coverage === undefined ? "" : "subtotal")}
        columns={[
          {
            title: "Part",
            kind: "prose",
            cell: (part) => part.name,
            detail: ({ coverage }) =>
              coverage !== undefined && `measured for ${share(coverage)} of the period`,
          },
          { title: "Energy", kind: "figure", cell: (part) => energy(part.kwh) },
          {
            title: "Share",
            kind: "figure",
            cell: (part) => (
              <>
                {share(shareOf(part))} <Meter share={shareOf(part)} />
              </>
            ),
          },
        ]}
      />
    </Panel>
  );
}

function Groups({ groups }: Pick<SiteBalance, "groups">) {
  if (groups.length === 0) return null;
  return (
    <Panel title="Groups' meters">
      <Concerns items={groups.flatMap(({ name, findings }) => concernsOf(`${name}'s`, findings))} />
      <Table<SiteBalance["groups"][number]>
        label="Groups' meters"
        rows={groups}
        keyOf={(row) => `${row.name} ${row.nodes}`}
        columns={[
          textColumn("Group", (row) => row.name),
          figureColumn("IT meter", (row) => row.it_energy_kwh, energy),
          figureColumn("Other IT", (row) => row.unexplained_it_kwh, energy),
          figureColumn("Facility", (row) => row.facility_energy_kwh, energy),
          figureColumn("PUE", (row) => row.pue, pue),
        ]}
      />
    </Panel>
  );
}

/** Charges in several currencies have no sum. */
function costOf(charges: Charge[]): string {
  const [currency = "", ...others] = new Set(charges.map((each) => each.currency));
  if (others.length > 0) return "";
  const atLeast = charges.some(({ cost, lower_bound }) => lower_bound && cost !== null);
  const costs = charges.map(({ cost }) => cost);
  return `${atLeast ? "at least " : ""}${sumOf(costs, (sum) => withUnit(sum, currency))}`;
}

function Demand({ charges }: { charges: Charge[] }) {
  if (charges.length === 0) return null;
  return (
    <Panel title="Demand charges">
      <Table<Charge>
        label="Demand charges"
        rows={charges}
        keyOf={(row) => `${row.month} ${row.name}`}
        columns={[
          textColumn("Month", (row) => row.month),
          textColumn("Charge", (row) => row.name),
          figureColumn("Peak", (row) => row.peak_kw, kilowatts),
          timeColumn("From (UTC)", (row) => row.peak_start),
          {
            title: "Cost",
            kind: "figure",
            cell: (row) => costOf([row]),
            value: (row) => row.cost,
            total: costOf,
          },
          { title: "Evidence", cell: (row) => <Evidence of={row.evidence} /> },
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
