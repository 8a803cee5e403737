import { apiUrl } from "../../api/client";
import { liveMs, useRemote } from "../../api/hooks";
import { exactTime } from "../../lib/format";
import { href, type Route } from "../../lib/route";
import { PageHead } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";

/** Any JSON value, without its quotation marks. */
function plainText(value: unknown, nested = false): string {
  if (value === null) return "none";
  if (typeof value === "string") return value;
  if (typeof value !== "object") return JSON.stringify(value);
  const parts = Array.isArray(value)
    ? value.map((each) => plainText(each, true))
    : Object.entries(value).map(([key, each]) => `${key}: ${plainText(each, true)}`);
  if (parts.length === 0) return "none";
  return nested ? `(${parts.join(", ")})` : parts.join(", ");
}

function Value({ of, target }: { of: unknown; target: string }) {
  if (of === null) return <span class="soft">–</span>;
  // A change of profile is keyed by its target, which has a column of its own.
  const entries = typeof of === "object" ? new Map(Object.entries(of)) : undefined;
  const keyedByTarget = entries?.size === 1 && entries.has(target);
  return <>{plainText(keyedByTarget ? entries.get(target) : of)}</>;
}

export function AuditPage({ query: { before } }: Pick<Route, "query">) {
  const remote = useRemote(apiUrl("/api/v1/audit", { limit: 50, before }), liveMs);
  return (
    <>
      <PageHead
        title="Audit"
        lead="Every write, newest first: who made it, and what it replaced."
      />
      <Loaded from={remote} what="the audit log">
        {({ entries, more }) => (
          <div class="panel">
            {entries.length === 0 ? (
              <Empty title="No entries">Changes to profiles and groups are recorded here.</Empty>
            ) : (
              <Table
                label="Audit log"
                rows={entries}
                keyOf={(entry) => entry.id}
                columns={[
                  {
                    title: "Time",
                    cell: (entry) => exactTime(entry.time),
                  },
                  { title: "Who", cell: (entry) => entry.who },
                  { title: "Action", cell: (entry) => <span class="badge">{entry.action}</span> },
                  { title: "Target", kind: "prose", cell: (entry) => entry.target },
                  {
                    title: "Before",
                    kind: "prose",
                    cell: (entry) => <Value of={entry.before} target={entry.target} />,
                  },
                  {
                    title: "After",
                    kind: "prose",
                    cell: (entry) => <Value of={entry.after} target={entry.target} />,
                  },
                ]}
              />
            )}
            {(before || more) && (
              <div class="row end pager">
                {before && (
                  <a class="button" href={href("audit")}>
                    Newest
                  </a>
                )}
                {more && (
                  <a class="button" href={href("audit", "", { before: entries.at(-1)?.id })}>
                    Older
                  </a>
                )}
              </div>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
