import { useLayoutEffect, useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import { currentAnswer, useRemote, useSession } from "../../api/hooks";
import type { QueryKey } from "../../api/types";
import { capitalised } from "../../lib/format";
import { periodQuery } from "../../lib/periods";
import { href, type Route, setQuery } from "../../lib/route";
import { Download, Pager, TextField } from "../../ui/controls";
import { Notes, PageHead } from "../../ui/layout";
import { PeriodPicker } from "../../ui/period-picker";
import { Empty, Loaded, Problem } from "../../ui/states";
import { JobTable } from "./job-table";

const pageSize = 50;
// The largest `limit` that the server takes. Its default is far smaller.
const maxDownloadedJobs = 100_000;
const refreshMs = 5_000;
// The server works out the receipt of every job that matches, to sort them or to add them up.
const slowRefreshMs = 60_000;
const filterKeys: QueryKey<"/api/v1/jobs">[] = ["user", "account", "partition", "profile", "nodes"];

const periodIn = (query: Route["query"]) => query.period ?? query.from ?? "7d";

function Filters({ query }: Pick<Route, "query">) {
  const ownOnly = useSession()?.role === "user";
  const [draft, setDraft] = useState<Route["query"]>({});
  useLayoutEffect(() => setDraft({}), [query]);
  const submit = (period?: string) => {
    const { job = "", ...filters } = draft;
    if (job.trim() && !period) location.hash = href("jobs", job.trim());
    else setQuery({ ...filters, period: period ?? query.period, offset: null });
  };
  const field = (key: string) => ({
    value: draft[key] ?? query[key] ?? "",
    onInput: (value: string) => setDraft({ ...draft, [key]: value }),
  });
  return (
    <form
      class="filters"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <TextField type="search" label="Job ID" {...field("job")} />
      {filterKeys
        .filter((key) => !ownOnly || key !== "user")
        .map((key) => (
          <TextField key={key} label={capitalised(key)} {...field(key)} />
        ))}
      <PeriodPicker value={periodIn(query)} onChange={submit} />
      <button>Find</button>
    </form>
  );
}

export function JobsPage({ query }: Pick<Route, "query">) {
  const filters = {
    ...Object.fromEntries(filterKeys.map((key) => [key, query[key]?.trim()])),
    ...periodQuery(periodIn(query)),
  };
  const { sort } = query;
  const offset = Number(query.offset) || 0;
  const remote = useRemote(
    apiUrl("/api/v1/jobs", { ...filters, sort, limit: pageSize, offset }),
    sort ? slowRefreshMs : refreshMs,
  );
  // Apart from the list, which would otherwise wait for it. One page is quickly added up.
  const isOnePage = offset === 0 && remote.data?.more === false && !sort;
  const sums = useRemote(
    apiUrl("/api/v1/jobs", { ...filters, limit: 1, total: "true" }),
    isOnePage ? refreshMs : slowRefreshMs,
  );
  const total = currentAnswer(sums)?.total;
  const csvUrl = apiUrl("/api/v1/jobs", {
    ...filters,
    sort,
    limit: maxDownloadedJobs,
    format: "csv",
  });
  const whose = useSession()?.role === "user" ? "Your jobs" : "Every job";
  return (
    <>
      <PageHead
        title="Jobs"
        lead={`${whose}, as far as it has been metered. Energy and carbon include host and cooling.`}
      >
        <Download url={csvUrl}>CSV</Download>
      </PageHead>
      <Filters query={query} />
      <Loaded from={remote} what="the jobs">
        {({ jobs, more, warnings }) => (
          <div class="panel">
            {jobs.length === 0 ? (
              <Empty title="No job matches">
                Try a longer period, or fewer filters. Names must match in full.
              </Empty>
            ) : (
              <JobTable jobs={jobs} total={total} sort={sort} />
            )}
            <Pager
              offset={offset}
              size={pageSize}
              shown={jobs.length}
              more={more}
              onMove={(next) => setQuery({ offset: next })}
            />
            <Problem message={sums.error?.status ? `No totals: ${sums.error.message}` : undefined} />
            <Notes items={warnings} />
          </div>
        )}
      </Loaded>
    </>
  );
}
