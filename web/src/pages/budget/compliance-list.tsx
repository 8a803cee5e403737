import { apiUrl } from "../../api/client";
import { liveMs, useRemote } from "../../api/hooks";
import type { Schema } from "../../api/types";
import { duration, energy, epoch, number, watts } from "../../lib/format";
import { href } from "../../lib/route";
import { figureColumn, timeColumn } from "../../ui/columns";
import { Panel } from "../../ui/layout";
import { Table } from "../../ui/table";
import { Verdict } from "./verdict";

export function ComplianceList() {
  const reports = useRemote(apiUrl("/api/v1/budget/reports"), liveMs).data?.reports ?? [];
  if (reports.length === 0) return null;
  return (
    <Panel title="Compliance reports">
      <Table<Schema<"ComplianceSummary">>
        label="Compliance reports"
        rows={reports}
        pageSize={15}
        keyOf={(report) => report.id}
        columns={[
          { title: "Name", cell: ({ id, name }) => <a href={href("budget", id)}>{name}</a> },
          timeColumn("From (UTC)", (report) => report.from),
          figureColumn("For", ({ from, to }) => epoch(to) - epoch(from), duration),
          figureColumn("Limit", (report) => report.limit.limit_w, watts),
          { title: "Verdict", cell: (report) => <Verdict of={report} /> },
          figureColumn("Shed, estimated", (report) => report.shed_kwh, energy),
          figureColumn("Jobs slowed", (report) => report.slowed_jobs, number),
        ]}
      />
    </Panel>
  );
}
