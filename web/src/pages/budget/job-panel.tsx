import { number } from "../../lib/format";
import { jobColumn, summedColumn } from "../../ui/columns";
import { Panel } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";

interface JobPanelProps<Row> {
  title: string;
  rows: Row[];
  columns: Column<Row>[];
}

export function JobPanel<Row extends { job_id: string; gpus: number }>({
  title,
  rows,
  columns,
}: JobPanelProps<Row>) {
  if (rows.length === 0) return null;
  return (
    <Panel title={title}>
      <Table<Row>
        label={title}
        rows={rows}
        pageSize={15}
        keyOf={(_, index) => index}
        columns={[jobColumn(), summedColumn("GPUs", (job) => job.gpus, number), ...columns]}
      />
    </Panel>
  );
}
