import { apiUrl } from "../../api/client";
import { useRemote } from "../../api/hooks";
import type { Savings } from "../../api/types";
import { capitalised, mass, number, share, time } from "../../lib/format";
import { type Route, setQuery } from "../../lib/route";
import { figureColumn, jobColumn, textColumn, totalledColumn } from "../../ui/columns";
import { Download, Segments, Select } from "../../ui/controls";
import { PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { type Column, Table } from "../../ui/table";
import { Sources } from "../../ui/tally";
import { periodOptions, periodQuery } from "../reports/periods";
import { basisWords, savedEnergy, savedShare, SavingTotals, slowdownShare } from "./totals";

const groupings = [
  ["lever", "Levers"],
  ["account", "Accounts"],
  ["profile", "Profiles"],
  ["user", "Users"],
] as const;
export const savingsRefreshMs = 60_000;
const pageSize = 20;

type Sums = Savings["total"];

function amountColumn(title: string, kind: "measured" | "modelled", total: Sums): Column<Sums> {
  return {
    title,
    kind: "figure",
    cell: (row) => savedEnergy(row[kind]),
    value: (row) => row[kind].it_energy_kwh,
    total: () => savedEnergy(total[kind]),
  };
}

function Groups({ savings }: { savings: Savings }) {
  const { total } = savings;
  if (savings.groups.length === 0) return <Empty title="No saving is recorded for this period" />;
  return (
    <Table<Savings["groups"][number]>
      label={`Savings by ${savings.by}`}
      rows={savings.groups}
      keyOf={(row) => row.name}
      pageSize={pageSize}
      columns={[
        { ...textColumn(capitalised(savings.by), (row) => row.name), kind: "prose" },
        amountColumn("Measured", "measured", total),
        amountColumn("Modelled", "modelled", total),
        {
          title: "Share (90% interval)",
          kind: "figure",
          cell: (row) => row.energy_share !== null && savedShare(row),
          value: (row) => row.energy_share,
          total: () => total.energy_share !== null && savedShare(total),
        },
        totalledColumn<Sums>("Carbon", (row) => row.carbon_kg, mass, total),
        totalledColumn<Sums>("Jobs", (row) => row.jobs, number, total),
      ]}
    />
  );
}

function SlowedJobs({ savings }: { savings: Savings }) {
  if (savings.slowed_jobs.length === 0)
    return <Empty title="No job is known to have been slowed" />;
  return (
    <Table<Savings["slowed_jobs"][number]>
      label="Slowed jobs"
      rows={savings.slowed_jobs}
      keyOf={(_, index) => index}
      columns={[
        jobColumn((job) => job.name),
        { ...figureColumn("Slower (90% interval)", (job) => job.slowdown, share), cell: slowdownShare },
        { ...figureColumn("Saved", (job) => job.energy_share, share), cell: savedShare },
        textColumn("By", (job) => basisWords[job.basis]),
        textColumn("Lever", (job) => job.lever),
        textColumn("Profile", (job) => job.profile),
        textColumn("User", (job) => job.user),
      ]}
    />
  );
}

export function SavingsPage({ query }: Pick<Route, "query">) {
  const { by = "lever", period = "30d" } = query;
  const asked = periodQuery(period);
  const remote = useRemote(apiUrl("/api/v1/savings", { ...asked, by }), savingsRefreshMs);
  const when = remote.data ? `, ${time(remote.data.from)} to ${time(remote.data.to)} UTC` : "";
  const choice = (
    <Segments
      label="Add up by"
      value={by}
      options={groupings}
      onChange={(next) => setQuery({ by: next })}
    />
  );
  return (
    <>
      <PageHead title="Savings" lead={`What jobs and sleeping nodes saved, and whom that slowed${when}.`}>
        <Download url={apiUrl("/api/v1/savings", { ...asked, by, format: "csv" })}>CSV</Download>
        <Download url={apiUrl("/api/v1/savings", { ...asked, format: "html" })}>HTML</Download>
      </PageHead>
      <div class="filters">
        <Select
          label="Period"
          value={period}
          options={periodOptions(new Date())}
          onChange={(next) => setQuery({ period: next })}
        />
      </div>
      <Loaded from={remote} what="the savings">
        {(savings) => (
          <>
            <SavingTotals savings={savings} />
            <Panel title="IT energy saved" aside={choice}>
              <Groups savings={savings} />
            </Panel>
            <Panel title="The jobs that were slowed most">
              <SlowedJobs savings={savings} />
            </Panel>
            <Sources sources={savings.sources} notes={[...savings.notes, ...savings.warnings]} />
          </>
        )}
      </Loaded>
    </>
  );
}
