import type { ComponentChildren } from "preact";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** Stands in for the title. */
  head?: ComponentChildren;
  /** Figures go to the right, and prose may wrap. */
  kind?: "figure" | "prose" | "tick";
  sorted?: "ascending" | "descending";
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf: (row: Row, index: number) => string | number;
  classOf?: (row: Row) => string;
}

export function Table<Row>({ label, columns, rows, keyOf, classOf }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="scroll">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, head, kind, sorted }) => (
              <th key={title} scope="col" class={kind} aria-sort={sorted}>
                {head ?? title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)} class={classOf?.(row)}>
              {shown.map(({ title, cell, kind }) => (
                <td key={title} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
