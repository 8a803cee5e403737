import { apiUrl } from "../../api/client";
import { liveMs, useRemote } from "../../api/hooks";
import { exactTime } from "../../lib/format";
import { href, type Route, setQuery } from "../../lib/route";
import { TextField } from "../../ui/controls";
import { WithJobLinks } from "../../ui/job-link";
import { PageHead } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";

function Nothing({ search, more }: { search: string; more: boolean }) {
  if (!search) return <Empty title="No entries">Every change is recorded here.</Empty>;
  if (!more) return <Empty title="No entry matches" />;
  return <Empty title="No recent entry matches">Press Older to search further back.</Empty>;
}

export function AuditPage({ query: { before, search = "" } }: Pick<Route, "query">) {
  // A search reads much of the log, so it is not repeated.
  const url = apiUrl("/api/v1/audit", { limit: 50, before, search });
  const remote = useRemote(url, search ? undefined : liveMs);
  return (
    <>
      <PageHead
        title="Audit"
        lead="Every write, newest first: who made it, and what it replaced."
      />
      <div class="filters">
        <TextField
          type="search"
          label="Search"
          placeholder="Person, group, limit, job or date"
          value={search}
          onInput={(next) => setQuery({ search: next, before: null })}
        />
      </div>
      <Loaded from={remote} what="the audit log">
        {({ entries, more, next_before }) => (
          <div class="panel audit">
            {entries.length === 0 ? (
              <Nothing search={search} more={more} />
            ) : (
              <Table
                label="Audit log"
                rows={entries}
                keyOf={(entry) => entry.id}
                columns={[
                  { title: "Time (UTC)", cell: (entry) => exactTime(entry.time) },
                  {
                    title: "What happened",
                    kind: "prose",
                    cell: (entry) => <WithJobLinks text={entry.sentence} />,
                  },
                ]}
              />
            )}
            {(before || more) && (
              <div class="row end pager">
                {before && (
                  <a class="button" href={href("audit", "", { search })}>
                    Newest
                  </a>
                )}
                {more && (
                  <a class="button" href={href("audit", "", { search, before: next_before })}>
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
