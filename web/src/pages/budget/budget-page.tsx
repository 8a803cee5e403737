import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import { liveMs, useMayWrite, useRemote } from "../../api/hooks";
import type { Schema } from "../../api/types";
import { exactTime, share, watts } from "../../lib/format";
import { figureColumn, textColumn, timeColumn } from "../../ui/columns";
import { Concerns } from "../../ui/concerns";
import { Notes, PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import type { Column } from "../../ui/table";
import { ComplianceList } from "./compliance-list";
import { JobPanel } from "./job-panel";
import { LimitDialog, RemoveDialog } from "./limit-dialog";
import { LimitTable, type LimitTask } from "./limit-table";

const cappedColumns: Column<Schema<"CappedJob">>[] = [
  figureColumn("Budget cap", (job) => job.cap_w, watts),
  figureColumn("In place of", (job) => job.demand_w, watts),
  {
    title: "Slowdown, estimated",
    kind: "figure",
    value: (job) => job.slowdown,
    cell: (job) => (
      <>
        {!job.promise_kept && <span class="badge warning">past its slowdown limit</span>}{" "}
        {share(job.slowdown)}
      </>
    ),
  },
  textColumn("Limit", (job) => job.limit),
];

const suspendedColumns: Column<Schema<"SuspendedJob">>[] = [
  textColumn("User", (job) => job.user),
  timeColumn("Since (UTC)", (job) => job.since),
  textColumn("Limit", (job) => job.limit),
];

const rampNote = ({ limit, allows_w, until }: Schema<"Ramp">) =>
  `Caps are returning after the limit ${limit}. They allow ${watts(allows_w)} now, ` +
  `and are back by ${exactTime(until)} UTC.`;

const deferredColumns: Column<Schema<"DeferredJob">>[] = [
  timeColumn("Starts (UTC)", (job) => job.start),
  timeColumn("Must finish by", (job) => job.finish_by),
];

export function BudgetPage() {
  const remote = useRemote(apiUrl("/api/v1/budget"), liveMs);
  const mayWrite = useMayWrite();
  const [task, setTask] = useState<LimitTask>();
  // A dialog also closes when another task takes its place, and must not end that one.
  const onClose = () => setTask((latest) => (latest === task ? undefined : latest));
  const callbacks = { onClose, onSaved: remote.reload };

  return (
    <>
      <PageHead
        title="Budget"
        lead="Every limit in force holds at once. Caps are lowered before others are raised."
      >
        {mayWrite && (
          <button class="primary" onClick={() => setTask({ verb: "New" })}>
            New limit
          </button>
        )}
      </PageHead>
      <Loaded from={remote} what="the budget">
        {({ limits, jobs, alarms, deferred, suspended, ramps }) => (
          <>
            {alarms.length > 0 && (
              <Panel title="Alarms">
                <Concerns items={alarms} />
              </Panel>
            )}
            <Panel title="Limits">
              {limits.length === 0 ? (
                <Empty title="No power limit is set">
                  A limit covers the cluster, a group or a rack, always or for a time. A shadow
                  limit shows what it would do, and does nothing.
                </Empty>
              ) : (
                <LimitTable limits={limits} onTask={setTask} />
              )}
              <Notes items={ramps.map(rampNote)} />
            </Panel>
            <JobPanel title="Suspended jobs" rows={suspended} columns={suspendedColumns} />
            <JobPanel
              title="Capped jobs"
              rows={jobs.filter((job) => !job.shadow)}
              columns={cappedColumns}
            />
            <JobPanel
              title="Jobs that the shadow limits would cap"
              rows={jobs.filter((job) => job.shadow)}
              columns={cappedColumns}
            />
            <JobPanel
              title="Jobs that wait for a cleaner grid"
              rows={deferred}
              columns={deferredColumns}
            />
            <ComplianceList />
          </>
        )}
      </Loaded>
      {task?.verb === "New" && <LimitDialog {...callbacks} />}
      {task?.verb === "Edit" && (
        <LimitDialog
          key={task.limit.version}
          limit={task.limit}
          present={remote.data?.limits.find(({ name }) => name === task.limit.name)}
          onRestart={(limit) => setTask({ verb: "Edit", limit })}
          {...callbacks}
        />
      )}
      {task?.verb === "Remove" && <RemoveDialog limit={task.limit} {...callbacks} />}
    </>
  );
}
