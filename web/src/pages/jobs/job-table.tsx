import type { Receipt, Schema } from "../../api/types";
import { count, duration, energy, type Figure, mass, number, ratio, share, time, unknown } from "../../lib/format";
import { orderText, parseOrder } from "../../lib/order";
import { setQuery } from "../../lib/route";
import { figureColumn, jobColumn, totalledColumn } from "../../ui/columns";
import { Evidence } from "../../ui/layout";
import { type Column, type ServerOrder, Table } from "../../ui/table";
import { JobState } from "./job-state";

type Sums = Pick<Receipt, "gpu_hours" | "facility_energy_kwh" | "carbon_kg" | "wasted_gpu_hours">;

/** The server's own order, which it gives without working out every receipt. */
const latestFirst = "start";

interface JobTableProps {
  jobs: Receipt[];
  /** Of every page. */
  total: Schema<"Jobs">["total"];
  sort: string | undefined;
}

function wasted(job: Sums): string {
  const part = ratio(job.wasted_gpu_hours, job.gpu_hours);
  return part ? `${number(job.wasted_gpu_hours)} (${share(part)})` : number(job.wasted_gpu_hours);
}

export function JobTable({ jobs, total, sort = latestFirst }: JobTableProps) {
  const order: ServerOrder = {
    ...parseOrder(sort),
    onChange: (next) =>
      setQuery({ sort: orderText(next) === latestFirst ? null : orderText(next), offset: null }),
  };
  const summed = (
    title: string,
    orderKey: string,
    of: (job: Sums) => Figure,
    format: (value: Figure) => string,
  ): Column<Sums> => ({ ...totalledColumn(title, of, format, total), orderKey });
  return (
    <Table<Receipt>
      label="Jobs"
      rows={jobs}
      keyOf={(job) => `${job.job_id} ${job.start ?? ""}`}
      order={order}
      totalLabel={total && count(total.jobs, "job")}
      columns={[
        {
          ...jobColumn((job: Receipt) => job.array_id ?? job.job_id),
          detail: (job) => job.name,
        },
        { title: "User, account", cell: (job) => job.user ?? unknown, detail: (job) => job.account },
        { title: "Profile, partition", cell: (job) => job.profile ?? unknown, detail: (job) => job.partition },
        { title: "State", cell: (job) => <JobState state={job.state} /> },
        { title: "Start", kind: "figure", cell: (job) => time(job.start), orderKey: latestFirst },
        { ...figureColumn("Time", (job: Receipt) => job.duration_s, duration), orderKey: "time" },
        { ...figureColumn("GPUs", (job: Receipt) => job.gpus, number), orderKey: "gpus" },
        summed("GPU-hours", "gpu_hours", (job) => job.gpu_hours, number),
        {
          ...summed("Energy", "energy", (job) => job.facility_energy_kwh, energy),
          detail: (job) => <Evidence of={job.evidence} />,
        },
        summed("Carbon", "carbon", (job) => job.carbon_kg, mass),
        {
          title: "Wasted GPU-hours",
          kind: "figure",
          cell: wasted,
          orderKey: "waste",
          total: total && (() => wasted(total)),
        },
      ]}
    />
  );
}
