import type { ComponentChildren } from "preact";

import { apiUrl } from "../../api/client";
import { liveMs, useRemote } from "../../api/hooks";
import type { Schema } from "../../api/types";
import { duration, energy, epoch, exactTime, watts } from "../../lib/format";
import { Chart } from "../../ui/chart";
import { figureColumn, summedColumn, textColumn } from "../../ui/columns";
import { Evidence, Facts, Notes, PageHead, Panel } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import type { Column } from "../../ui/table";
import { JobPanel } from "./job-panel";
import { Verdict } from "./verdict";

type Report = Schema<"ComplianceReport">;

const slowedColumns: Column<Schema<"LimitedJob">>[] = [
  textColumn("User", (job) => job.user),
  textColumn("Account", (job) => job.account),
  {
    title: "Lowest cap",
    kind: "figure",
    cell: (job) => (job.lowest_cap_w === null ? "none" : watts(job.lowest_cap_w)),
  },
  figureColumn("Capped", (job) => job.capped_s, duration),
  figureColumn("Suspended", (job) => job.suspended_s, duration),
  summedColumn("Time lost, estimated", (job) => job.time_lost_s, duration),
];

function labelled(value: string, source: Schema<"FigureSource">): ComponentChildren {
  return (
    <>
      {value} {source !== "set" && <Evidence of={source} />}
    </>
  );
}

function Figures({ report }: { report: Report }) {
  const { evidence, limit } = report;
  return (
    <Facts
      rows={[
        ["From (UTC)", exactTime(report.from)],
        ["To (UTC)", exactTime(report.to)],
        ["Covers", limit.group ?? "the cluster"],
        ["Limit on IT power", labelled(watts(report.it_limit_w), evidence.it_limit)],
        ["Mean IT power", labelled(watts(report.mean_it_power_w), evidence.it_power)],
        ["Mean GPU power", labelled(watts(report.mean_gpu_power_w), evidence.gpu_power)],
        [
          `Highest mean over ${duration(limit.average_s ?? null)}`,
          limit.average_s && labelled(watts(report.highest_mean_w), evidence.it_power),
        ],
        ["Peak IT power", labelled(watts(report.peak_it_power_w), evidence.it_power)],
        ["IT energy", labelled(energy(report.it_energy_kwh), evidence.it_power)],
        ["Time over the limit", labelled(duration(report.time_over_s), evidence.it_power)],
        ["Energy over the limit", labelled(energy(report.energy_over_kwh), evidence.it_power)],
        ["Energy shed", labelled(energy(report.shed_kwh), evidence.shed)],
        ["Time with no readings", duration(report.unknown_s)],
      ]}
    />
  );
}

function notesOn({ unknown_s, unknown_but_under_s, jobs, jobs_left_out }: Report): string[] {
  const notes = [
    "IT power is the GPUs’ readings, with the hosts and any other power estimated.",
    "The energy shed is against the same jobs with no cap and no suspension. Most of it is put off, not saved.",
  ];
  if (unknown_s > 0) notes.push("Figures of power and energy leave out the time with no readings.");
  if (unknown_but_under_s > 0)
    notes.push(
      `For ${duration(unknown_but_under_s)} of it, the draw was under the limit even with each unread node at its worst case.`,
    );
  if (jobs.length === 0) notes.push("No job was seen to be slowed.");
  if (jobs_left_out) notes.push("Later jobs were slowed too, and are not listed.");
  return notes;
}

export function CompliancePage({ id }: { id: string }) {
  const remote = useRemote(apiUrl("/api/v1/budget/reports/{name}", { name: id }), liveMs);
  return (
    <>
      <PageHead title="Compliance report" lead={remote.data?.name} />
      <Loaded from={remote} what="the report">
        {(report) => (
          <>
            <Panel title="Figures" aside={<Verdict of={report} />}>
              <Figures report={report} />
              <Notes items={notesOn(report)} />
            </Panel>
            <Panel title="The limit against the draw">
              <Chart
                times={report.intervals.map(({ from }) => epoch(from))}
                height={220}
                label="The limit against the draw"
                format={watts}
                fromZero
                whenEmpty="There are no readings."
                series={[
                  {
                    label: "Mean IT power",
                    tone: "a",
                    fill: true,
                    values: report.intervals.map((each) => each.mean_it_power_w),
                  },
                  {
                    label: "Limit",
                    tone: "c",
                    values: report.intervals.map((each) => each.it_limit_w),
                  },
                ]}
              />
            </Panel>
            <JobPanel title="Slowed jobs" rows={report.jobs} columns={slowedColumns} />
          </>
        )}
      </Loaded>
    </>
  );
}
