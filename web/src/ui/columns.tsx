import { type Figure, sumOf, time } from "../lib/format";
import { JobLink } from "./job-link";
import type { Column } from "./table";

type Format = (value: Figure) => string;

export function textColumn<Row>(title: string, of: (row: Row) => string | null): Column<Row> {
  return { title, cell: of, value: of };
}

export function timeColumn<Row>(title: string, of: (row: Row) => string | null): Column<Row> {
  return { title, cell: (row) => time(of(row)), value: of };
}

export function figureColumn<Row>(
  title: string,
  of: (row: Row) => Figure,
  format: Format,
): Column<Row> {
  return { title, kind: "figure", cell: (row) => format(of(row)), value: of };
}

/** A figure with the sum of all the rows under it. */
export function summedColumn<Row>(
  title: string,
  of: (row: Row) => Figure,
  format: Format,
): Column<Row> {
  return { ...figureColumn(title, of, format), total: (rows) => sumOf(rows.map(of), format) };
}

/** A figure whose total is that of `whole`, where the server has added up more than the rows. */
export function totalledColumn<Row>(
  title: string,
  of: (row: Row) => Figure,
  format: Format,
  whole: NoInfer<Row> | undefined,
): Column<Row> {
  const total = whole === undefined ? undefined : () => format(of(whole));
  return { ...figureColumn(title, of, format), total };
}

/** `nameOf` gives what stands for the id, such as an array task's name. */
export function jobColumn<Row extends { job_id: string }>(
  nameOf: (job: Row) => string = (job) => job.job_id,
): Column<Row> {
  return {
    title: "Job",
    cell: (job) => <JobLink id={job.job_id}>{nameOf(job)}</JobLink>,
    value: nameOf,
  };
}
