import { apiUrl } from "../../api/client";
import { useRemote, useSession } from "../../api/hooks";
import type { Schema } from "../../api/types";
import { energy, type Figure, mass, share, time, withUnit } from "../../lib/format";
import { figureColumn, textColumn } from "../../ui/columns";
import { Evidence, Meter, Notes, Panel } from "../../ui/layout";
import { Problem } from "../../ui/states";
import { Table } from "../../ui/table";

type Use = Schema<"AllowanceUse">;

/** The worst first. */
const states: Record<Use["state"], { words: string; badge: string }> = {
  exceeded: { words: "exceeded", badge: "failed" },
  nearly_used: { words: "nearly used", badge: "warning" },
  projected_over: { words: "on course to exceed", badge: "warning" },
  unknown: { words: "unknown", badge: "" },
  within: { words: "within", badge: "applied" },
};

function amount({ measure, unit }: Use, value: Figure): string {
  if (measure === "energy") return energy(value);
  return measure === "carbon" ? mass(value) : withUnit(value, unit);
}

function AllowanceTable({ rows }: { rows: Use[] }) {
  return (
    <Table<Use>
      label="Allowances"
      rows={rows}
      keyOf={(row) => `${row.account} ${row.measure}`}
      pageSize={20}
      columns={[
        textColumn("Account", (row) => row.account),
        textColumn("Of", (row) => row.measure),
        { title: "Allowance", kind: "figure", cell: (row) => amount(row, row.allowance) },
        {
          title: "Used",
          kind: "figure",
          cell: (row) =>
            `${row.lower_bound && row.used !== null ? "at least " : ""}${amount(row, row.used)}`,
        },
        {
          ...figureColumn("Share used", (row: Use) => row.used_share, share),
          cell: (row) => (
            <>
              {share(row.used_share)} <Meter share={row.used_share} />
            </>
          ),
        },
        figureColumn("By the month's end", (row) => row.projected_share, share),
        {
          title: "State",
          cell: ({ state }) => <span class={`badge ${states[state].badge}`}>{states[state].words}</span>,
          value: ({ state }) => Object.keys(states).indexOf(state),
        },
        rows.some((row) => row.runs_out) && {
          title: "Runs out (UTC)",
          cell: (row) => row.runs_out && time(row.runs_out),
          value: (row) => row.runs_out,
        },
        { title: "Evidence", cell: (row) => <Evidence of={row.evidence} /> },
      ]}
    />
  );
}

/** Of the report's month, or else of this one. There is no panel where no account has any. */
export function Allowances({ period }: { period: string }) {
  const mayRead = useSession()?.role !== "user";
  const month = /^\d{4}-\d\d$/.test(period) ? period : null;
  const { data, error } = useRemote(mayRead ? apiUrl("/api/v1/allowances", { period: month }) : null);
  if (error?.status) return <Problem message={`Could not load the allowances: ${error.message}`} />;
  if (!data?.allowances.length) return null;
  return (
    <Panel title={`Allowances for ${data.month}`}>
      <AllowanceTable rows={data.allowances} />
      <Notes items={[...data.notes, ...data.warnings]} />
    </Panel>
  );
}
