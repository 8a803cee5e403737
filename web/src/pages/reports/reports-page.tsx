import { apiUrl } from "../../api/client";
import type { Report } from "../../api/types";
import { currentAnswer, useRemote } from "../../api/hooks";
import { count, energy, interval, mass, pue, ratio, share, withUnit } from "../../lib/format";
import { periodQuery, periodWords, shownPeriodQuery } from "../../lib/periods";
import { type Route, setQuery } from "../../lib/route";
import { Download } from "../../ui/controls";
import { Card, Evidence, Facts, Notes, PageHead, Panel } from "../../ui/layout";
import { PeriodPicker } from "../../ui/period-picker";
import { Empty, Loaded } from "../../ui/states";
import { EnergyParts, otherCosts, Sources } from "../../ui/tally";
import { savedEnergy } from "../savings/totals";
import { Allowances } from "./allowances";
import { Breakdown } from "./breakdown";
import { Grouping } from "./grouping";
import { Meters } from "./meters";
import { Timeline } from "./timeline";

function Figures({ report, period }: { report: Report; period: string }) {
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
      <Breakdown report={report} />
      <Allowances period={period} />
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
  const keys = by.split(",");
  const asked = { by, group_kind: keys.includes("group") ? kind : null };
  // It is not refreshed, so that its period stays that of its downloads.
  const remote = useRemote(apiUrl("/api/v1/report", { ...asked, ...periodQuery(period) }));
  const report = currentAnswer(remote);
  const download = (format: string) =>
    report && apiUrl("/api/v1/report", { ...asked, ...shownPeriodQuery(period, report), format });
  const lead = report
    ? `${periodWords(report, report.timezone)}${report.closed ? ", closed" : ""}`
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
        <PeriodPicker value={period} onChange={(next) => setQuery({ period: next })} />
        <Grouping keys={keys} kind={kind} />
      </div>
      <Loaded from={remote} what="the report">
        {(data) => <Figures report={data} period={period} />}
      </Loaded>
    </>
  );
}
