import type { FabricCheck, Schema } from "../../api/types";
import { number } from "../../lib/format";
import { Table } from "../../ui/table";

type Grade = Schema<"Finding">["severity"] | Schema<"Benchmark">["result"];

const badgeClasses: Record<Grade, string> = {
  error: "failed",
  fail: "failed",
  warning: "warning",
  pass: "applied",
  info: "",
  not_judged: "",
};

function Badge({ of }: { of: Grade }) {
  return <span class={`badge ${badgeClasses[of]}`}>{of.replace("_", " ")}</span>;
}

interface FindingsProps {
  check: FabricCheck;
  shown: number | undefined;
  onShow: (finding: number) => void;
}

export function Findings({ check, shown, onShow }: FindingsProps) {
  const marks = check.drawing_svg?.matchAll(/data-findings="([\d ]+)"/g) ?? [];
  const drawn = new Set([...marks].flatMap(([, numbers]) => numbers?.split(" ").map(Number)));
  return (
    <Table
      label="Findings"
      rows={check.findings.map((finding, index) => ({ ...finding, id: index + 1 }))}
      keyOf={({ id }) => id}
      classOf={({ id }) => (id === shown ? "marked" : "")}
      columns={[
        { title: "#", kind: "figure", cell: ({ id }) => id },
        { title: "Severity", cell: ({ severity }) => <Badge of={severity} /> },
        { title: "What is wrong", kind: "prose", cell: ({ message }) => message, value: ({ message }) => message },
        { title: "What to do", kind: "prose", cell: ({ action }) => action },
        drawn.size > 0 && {
          title: "Drawing",
          cell: ({ id }) =>
            drawn.has(id) && (
              <button
                aria-label={`Show finding ${id}`}
                aria-pressed={id === shown}
                onClick={() => onShow(id)}
              >
                Show
              </button>
            ),
        },
      ]}
    />
  );
}

function figure(rate: number | null, latency: number | null): string | null {
  if (rate !== null) return `${number(rate)} GB/s`;
  return latency === null ? null : `${number(latency)} µs`;
}

export function Benchmarks({ rows }: { rows: Schema<"Benchmark">[] }) {
  return (
    <Table
      label="Benchmarks"
      rows={rows}
      keyOf={(_, index) => index}
      columns={[
        { title: "Benchmark", cell: ({ test }) => test, value: ({ test }) => test },
        { title: "Result", cell: ({ result }) => <Badge of={result} />, value: ({ result }) => result },
        {
          title: "Measured",
          kind: "figure",
          cell: (row) => figure(row.measured_gbyte_s, row.measured_us) ?? row.summary,
        },
        {
          title: "Expected",
          kind: "figure",
          cell: (row) => figure(row.expected_gbyte_s, row.expected_us) ?? "–",
        },
        { title: "File", kind: "prose", cell: ({ where }) => where },
      ]}
    />
  );
}
