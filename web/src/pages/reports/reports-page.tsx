import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { Report } from "../../api/types";
import { useRemote } from "../../api/hooks";
import {
  capitalised,
  count,
  energy,
  interval,
  mass,
  number,
  pue,
  ratio,
  share,
  time,
  withUnit,
} from "../../lib/format";
import { type Route, setQuery } from "../../lib/route";
import { Download, Pager, Select } from "../../ui/controls";
import { Card, Evidence, Facts, Meter, Notes, PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";
import { EnergyParts, otherCosts, Sources } from "../../ui/tally";
import { groupKinds } from "../groups/kinds";
import { savedEnergy } from "../savings/totals";
import { Meters } from "./meters";
import { periodOptions, periodQuery } from "./periods";
import { Timeline } from "./timeline";

const groupings = [
  ...["account", "user", "partition", "profile", "node", "group"],
  ...["cluster", "month", "week", "day", "account,month"],
];
const pageSize = 20;
// A report adds up the whole period, and moves little from one minute to the next.
const refreshMs = 60_000;

function Breakdown({ report }: { report: Report }) {
  const [offset, setOffset] = useState(0);
  const rows = report.groups.slice(offset, offset + pageSize);
  const total = report.total.it_energy_kwh;
  return (
    <Panel title={`By ${report.by}`}>
      <Table
        label={`Usage by ${report.by}`}
        rows={rows}
        keyOf={(row) => row.name}
        columns={[
          { title: capitalised(report.by), kind: "prose", cell: (row) => row.name },
          { title: "Jobs", kind: "figure", cell: (row) => number(row.jobs) },
          { title: "GPU-hours", kind: "figure", cell: (row) => number(row.gpu_hours) },
          { title: "IT energy", kind: "figure", cell: (row) => energy(row.it_energy_kwh) },
          {
            title: "Facility energy",
            kind: "figure",
            cell: (row) => energy(row.facility_energy_kwh),
          },
          { title: "Carbon", kind: "figure", cell: (row) => mass(row.carbon_kg) },
          {
            title: "Share of IT energy",
            kind: "figure",
            cell: (row) => (
              <>
                {share(ratio(row.it_energy_kwh, total))}{" "}
                <Meter share={ratio(row.it_energy_kwh, total)} />
              </>
            ),
          },
        ]}
      />
      <Pager
        offset={offset}
        size={pageSize}
        shown={rows.length}
        total={report.groups.length}
        more={offset + pageSize < report.groups.length}
        onMove={setOffset}
      />
    </Panel>
  );
}

function Figures({ report }: { report: Report }) {
  const { total } = report;
  if (!total.gpu_hours && !total.it_energy_kwh && !report.meter) {
    return (
      <div class="panel">
        <Empty title="No usage is recorded for this period">Try another period.</Empty>
        <Notes items={report.notes} />
      </div>
    );
  }
  return (
    <>
      <div class="cards">
        <Card
          label="IT energy"
          value={energy(total.it_energy_kwh)}
          evidence={total.evidence}
          detail={count(total.jobs, "job")}
        />
        <Card
          label="Facility energy"
          value={energy(total.facility_energy_kwh)}
          evidence={(total.measured_pue_share ?? 0) > 0.9995 ? total.evidence : "estimated"}
          detail={`PUE ${pue(report.pue)}`}
        />
        <Card
          label="Carbon (CO₂e)"
          value={mass(total.carbon_kg)}
          evidence="estimated"
          detail="Without embodied carbon"
        />
        <Card
          label="Idle nodes"
          value={energy(total.idle_energy_kwh)}
          evidence={total.evidence}
          detail={`${share(ratio(total.idle_energy_kwh, total.it_energy_kwh))} of IT energy`}
        />
      </div>
      <Meters report={report} />
      <Timeline stretches={report.timeline} />
      <Breakdown key={`${report.by} ${report.groups.length}`} report={report} />
      <div class="halves">
        <Panel title="For disclosure" aside={<Evidence of="estimated" />}>
          <Facts
            rows={[
              ["Scope 2, by location", mass(report.scope2_location_kg)],
              ["Scope 2, by market", mass(report.scope2_market_kg)],
              ["SCI", withUnit(report.sci_g_per_gpu_hour, "g per GPU-hour")],
              ["CUE", withUnit(report.cue_kg_per_kwh, "kg per kWh of IT energy")],
              ["WUE", withUnit(report.wue_l_per_kwh, "L per kWh of IT energy")],
              [
                "IT energy saved",
                report.saving &&
                  interval(
                    energy,
                    report.saving.it_energy_kwh,
                    report.saving.it_energy_kwh_low,
                    report.saving.it_energy_kwh_high,
                  ),
              ],
              ["Of that, measured", report.saving && savedEnergy(report.saving.measured)],
              ...otherCosts(total, report.sources),
            ]}
          />
        </Panel>
        <EnergyParts tally={total} />
      </div>
      <Sources sources={report.sources} notes={report.notes} />
    </>
  );
}

export function ReportsPage({ query }: Pick<Route, "query">) {
  const { by = "account", period = "7d", kind = "" } = query;
  const asked = { by, group_kind: by === "group" ? kind : null, ...periodQuery(period) };
  const remote = useRemote(apiUrl("/api/v1/report", asked), refreshMs);
  const download = (format: string) => apiUrl("/api/v1/report", { ...asked, format });
  const report = remote.data;
  const lead = report
    ? `${time(report.from)} to ${time(report.to)} UTC${report.closed ? ", closed" : ""}`
    : "Energy and carbon over a period.";
  return (
    <>
      <PageHead title="Reports" lead={lead}>
        <Download url={download("csv")}>CSV</Download>
        <Download url={download("html")}>HTML</Download>
        <Download url={download("audit")}>Usage rows</Download>
        {report?.meter && <Download url={download("balance")}>Meters by hour</Download>}
      </PageHead>
      <div class="filters">
        <Select
          label="Period"
          value={period}
          options={periodOptions(new Date())}
          onChange={(next) => setQuery({ period: next })}
        />
        <Select
          label="Group by"
          value={by}
          options={groupings}
          onChange={(next) => setQuery({ by: next })}
        />
        {by === "group" && (
          <Select
            label="Kind of group"
            value={kind}
            options={[["", "Smallest of any"], ...groupKinds]}
            onChange={(next) => setQuery({ kind: next })}
          />
        )}
      </div>
      <Loaded from={remote} what="the report">
        {(data) => <Figures report={data} />}
      </Loaded>
    </>
  );
}
