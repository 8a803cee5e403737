import { apiUrl } from "../../api/client";
import { useRemote } from "../../api/hooks";
import type { Schema, Waste } from "../../api/types";
import { count, energy, mass, number, share, time, watts } from "../../lib/format";
import { type Route, setQuery } from "../../lib/route";
import { Concerns } from "../../ui/concerns";
import { Download, Segments, Select } from "../../ui/controls";
import { Card, PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Sources } from "../../ui/tally";
import { periodOptions, periodQuery } from "../reports/periods";
import { FigurePanel, Ranking } from "./rankings";

const rankings = [
  ["job", "Jobs"],
  ["user", "Users"],
  ["account", "Accounts"],
] as const;
const rankedRows = 25;
const refreshNowMs = 5_000;
const refreshPeriodMs = 60_000;

function Totals({ waste }: { waste: Waste }) {
  const { total } = waste;
  const soFar = waste.now ? "So far, with" : "With";
  return (
    <div class="cards">
      {waste.now ? (
        <Card
          label="Wasted GPUs"
          value={number(total.wasted_gpus)}
          evidence={waste.evidence}
          detail={`Of ${number(total.held_gpus)} held; they draw ${watts(total.gpu_power_w)}`}
        />
      ) : (
        <Card
          label="Wasted GPU-hours"
          value={number(total.gpu_hours)}
          evidence={waste.evidence}
          detail={`${share(total.wasted_share)} of what jobs held`}
        />
      )}
      <Card
        label="Facility energy"
        value={energy(total.facility_energy_kwh)}
        evidence="estimated"
        detail={`${soFar} host and cooling`}
      />
      <Card
        label="Carbon (CO₂e)"
        value={mass(total.carbon_kg)}
        evidence="estimated"
        detail="Without embodied carbon"
      />
      <Card
        label="Jobs with waste"
        value={number(total.gpu_hours === null ? null : waste.wasteful_jobs)}
      />
    </div>
  );
}

function Apart({ waste }: { waste: Waste }) {
  if (waste.now) {
    const stragglers = waste.stragglers.map(({ job_id, message }) => ({
      severity: "warning" as const,
      message,
      job_id,
    }));
    return (
      <Panel title="Counted apart">
        {waste.unheld_gpus !== null && (
          <p>
            No job holds {count(waste.unheld_gpus, "GPU")}, which draw{" "}
            {watts(waste.unheld_gpu_power_w)}.
          </p>
        )}
        <Concerns items={stragglers} />
        {stragglers.length === 0 && <p class="soft">No job has a straggler.</p>}
      </Panel>
    );
  }
  const rows: [string, Schema<"WasteFigures">][] = [];
  if (waste.failed_jobs)
    rows.push([count(waste.failed_jobs.jobs, "failed job"), waste.failed_jobs]);
  if (waste.timed_out_jobs)
    rows.push([count(waste.timed_out_jobs.jobs, "timed-out job"), waste.timed_out_jobs]);
  if (waste.idle_nodes.gpu_hours !== null) rows.push(["Idle nodes", waste.idle_nodes]);
  return (
    <FigurePanel
      title="Counted apart"
      waste={waste}
      rows={rows}
      note="Jobs are counted in full here. Idle nodes are GPUs that no job held, with their share of the host."
    />
  );
}

function Findings({ waste, by }: { waste: Waste; by: string }) {
  const { causes, total } = waste;
  const choice = (
    <Segments
      label="Rank"
      value={by}
      options={rankings}
      onChange={(next) => setQuery({ by: next })}
    />
  );
  return (
    <>
      <Totals waste={waste} />
      <Panel title="The most wasteful" aside={choice}>
        {total.gpu_hours === null && (
          <Empty title="What jobs did with their GPUs is unknown">
            It comes from the agents, or from imported telemetry.
          </Empty>
        )}
        {total.gpu_hours === 0 && <Empty title="No waste is known" />}
        {Boolean(total.gpu_hours) && <Ranking waste={waste} by={by} />}
      </Panel>
      <div class="halves">
        <FigurePanel
          title="Causes"
          waste={waste}
          rows={[
            ["Idle", causes.idle],
            ["Empty", causes.empty],
            ["Hung", causes.hung],
          ]}
          total={total}
          note="An idle GPU has a process and no work. An empty one has no process. A hung one reads as busy, but moves no data."
        />
        <Apart waste={waste} />
      </div>
      <Sources sources={waste.sources} notes={[...waste.notes, ...waste.warnings]} />
    </>
  );
}

export function WastePage({ query }: Pick<Route, "query">) {
  const { by = "job", period = "7d", sort = "gpu-hours" } = query;
  const isNow = period === "now";
  const asked = { sort, ...(isNow ? { now: "true" } : periodQuery(period)) };
  const remote = useRemote(
    apiUrl("/api/v1/waste", { ...asked, limit: rankedRows }),
    isNow ? refreshNowMs : refreshPeriodMs,
  );
  const waste = remote.data;
  const when = waste && !waste.now ? `, ${time(waste.from)} to ${time(waste.to)} UTC` : "";
  return (
    <>
      <PageHead title="Waste" lead={`GPUs that jobs hold and do not use${when}.`}>
        <Download url={apiUrl("/api/v1/waste", { ...asked, by, format: "csv" })}>CSV</Download>
        <Download url={apiUrl("/api/v1/waste", { ...asked, format: "html" })}>HTML</Download>
      </PageHead>
      <div class="filters">
        <Select
          label="Period"
          value={period}
          options={[["now", "Right now"], ...periodOptions(new Date())]}
          onChange={(next) => setQuery({ period: next })}
        />
      </div>
      <Loaded from={remote} what="the waste">
        {(data) => <Findings waste={data} by={by} />}
      </Loaded>
    </>
  );
}
