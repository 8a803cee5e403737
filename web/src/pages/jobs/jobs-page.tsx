import { useLayoutEffect, useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import { useRemote, useSession } from "../../api/hooks";
import type { QueryKey, Receipt } from "../../api/types";
import {
  capitalised,
  duration,
  energy,
  mass,
  number,
  ratio,
  share,
  time,
  unknown,
} from "../../lib/format";
import { href, type Route, setQuery } from "../../lib/route";
import { Download, Pager, Select, TextField } from "../../ui/controls";
import { Evidence, Notes, PageHead } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";
import { JobState } from "./job-state";

const pageSize = 50;
// The largest `limit` that the server takes. Its default is far smaller.
const maxDownloadedJobs = 100_000;
const refreshMs = 5_000;
const filterKeys: QueryKey<"/api/v1/jobs">[] = ["user", "account", "partition", "profile", "nodes"];
const periods = [
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["365d", "Last year"],
] as const;

const orders = [
  ["", "Latest first"],
  ["energy", "Energy"],
  ["carbon", "Carbon"],
  ["time", "Time"],
  ["waste", "Wasted GPU-hours"],
] as const;

function Filters({ query }: Pick<Route, "query">) {
  const ownOnly = useSession()?.role === "user";
  const [draft, setDraft] = useState<Route["query"]>({});
  useLayoutEffect(() => setDraft({}), [query]);
  const submit = (from?: string) => {
    const { job = "", ...filters } = draft;
    if (job.trim() && !from) location.hash = href("jobs", job.trim());
    else setQuery({ ...filters, from: from ?? query.from, offset: null });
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
      <Select label="Period" value={query.from ?? "7d"} options={periods} onChange={submit} />
      <Select
        label="Sort by"
        value={query.sort ?? ""}
        options={orders}
        onChange={(sort) => setQuery({ sort, offset: null })}
      />
      <button>Find</button>
    </form>
  );
}

function JobTable({ jobs }: { jobs: Receipt[] }) {
  return (
    <Table
      label="Jobs"
      rows={jobs}
      keyOf={(job) => `${job.job_id} ${job.start ?? ""}`}
      columns={[
        {
          title: "Job",
          cell: (job) => <a href={href("jobs", job.job_id)}>{job.array_id ?? job.job_id}</a>,
        },
        jobs.some((job) => job.name) && { title: "Name", kind: "prose", cell: (job) => job.name },
        { title: "User", cell: (job) => job.user ?? unknown },
        { title: "Account", cell: (job) => job.account },
        { title: "Partition", cell: (job) => job.partition },
        { title: "State", cell: (job) => <JobState state={job.state} /> },
        { title: "Start", cell: (job) => time(job.start) },
        { title: "Time", kind: "figure", cell: (job) => duration(job.duration_s) },
        { title: "GPUs", kind: "figure", cell: (job) => number(job.gpus) },
        { title: "Profile", cell: (job) => job.profile ?? unknown },
        { title: "Energy", kind: "figure", cell: (job) => energy(job.facility_energy_kwh) },
        { title: "Carbon", kind: "figure", cell: (job) => mass(job.carbon_kg) },
        {
          title: "Wasted",
          kind: "figure",
          cell: (job) => share(ratio(job.wasted_gpu_hours, job.gpu_hours)),
        },
        { title: "Evidence", cell: (job) => <Evidence of={job.evidence} /> },
      ]}
    />
  );
}

export function JobsPage({ query }: Pick<Route, "query">) {
  const filters = {
    ...Object.fromEntries(filterKeys.map((key) => [key, query[key]?.trim()])),
    from: query.from ?? "7d",
    sort: query.sort,
  };
  const offset = Number(query.offset) || 0;
  const remote = useRemote(
    apiUrl("/api/v1/jobs", { ...filters, limit: pageSize, offset }),
    refreshMs,
  );
  const csvUrl = apiUrl("/api/v1/jobs", { ...filters, limit: maxDownloadedJobs, format: "csv" });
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
              <JobTable jobs={jobs} />
            )}
            <Pager
              offset={offset}
              size={pageSize}
              shown={jobs.length}
              more={more}
              onMove={(next) => setQuery({ offset: next })}
            />
            <Notes items={warnings} />
          </div>
        )}
      </Loaded>
    </>
  );
}
