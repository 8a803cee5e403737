import type { ComponentChildren } from "preact";

import { type Order, orderText, parseOrder, sortedBy, type SortValue } from "../lib/order";
import { route, setQuery } from "../lib/route";
import { useStore } from "../lib/store";
import { Pager } from "./controls";

/** `./columns` makes the usual ones. With those, name the row's type: `<Table<Receipt> …>`. */
export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** Stands in for the title. */
  head?: ComponentChildren;
  /** Figures go to the right, and prose may wrap. */
  kind?: "figure" | "prose" | "tick";
  /** What the table sorts by, where it has all the rows. */
  value?: (row: Row) => SortValue;
  /** The column's name in a `ServerOrder`. */
  orderKey?: string;
  /** For a heading that is a sort button of the page's own. */
  sorted?: "ascending" | "descending";
  /** The cell under the rows, which is given those of every page. */
  total?: (rows: Row[]) => ComponentChildren;
}

/** For rows that are only a part of the whole, which the table must not sort by itself. */
export interface ServerOrder extends Order {
  onChange: (order: Order) => void;
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf: (row: Row, index: number) => string | number;
  classOf?: (row: Row) => string;
  /** Shows this many of the rows at a time. */
  pageSize?: number;
  order?: ServerOrder;
  /** Says what the totals are of. */
  totalLabel?: string;
}

/** On a phone, the rows of a table with more columns become cards. */
const mostNarrowColumns = 3;

const slug = (text: string) => text.toLowerCase().replace(/[^a-z0-9]+/g, "-");

/** A table's order and page are in the address, under keys made from its label. */
function useView(label: string) {
  const { query } = useStore(route);
  const sortKey = `sort-${slug(label)}`;
  const offsetKey = `offset-${slug(label)}`;
  const onChange = (next: Order) => setQuery({ [sortKey]: orderText(next), [offsetKey]: null });
  return {
    order: { ...parseOrder(query[sortKey] ?? ""), onChange },
    offset: Math.max(Math.trunc(Number(query[offsetKey])) || 0, 0),
    move: (to: number) => setQuery({ [offsetKey]: to || null }),
  };
}

interface HeadingProps<Row> {
  column: Column<Row>;
  /** Undefined where the column does not sort. */
  by: string | undefined;
  order: ServerOrder;
}

function Heading<Row>({ column: { title, head, kind, sorted }, by, order }: HeadingProps<Row>) {
  if (by === undefined) {
    return (
      <th scope="col" class={kind} aria-sort={sorted}>
        {head ?? title}
      </th>
    );
  }
  const inForce = by === order.by;
  const way = order.ascending ? "ascending" : "descending";
  // Figures start with the largest, and words with A.
  const ascending = inForce ? !order.ascending : kind !== "figure";
  return (
    <th scope="col" class={kind} aria-sort={inForce ? way : undefined}>
      <button type="button" class="sort" onClick={() => order.onChange({ by, ascending })}>
        {title}
      </button>
    </th>
  );
}

export function Table<Row>(props: TableProps<Row>) {
  const { label, rows, keyOf, classOf, pageSize = Infinity, totalLabel = "Total" } = props;
  const columns = props.columns.filter((column) => column !== false);
  const view = useView(label);
  const order = props.order ?? view.order;
  const sortKeyOf = (column: Column<Row>) =>
    props.order ? column.orderKey : column.value && slug(column.title);
  const value = props.order ? undefined : columns.find((each) => sortKeyOf(each) === order.by)?.value;
  const keyed = rows.map((row, index) => ({ row, key: keyOf(row, index) }));
  const sorted = value ? sortedBy(keyed, ({ row }) => value(row), order.ascending) : keyed;
  const offset = view.offset < rows.length && rows.length > pageSize ? view.offset : 0;
  const shown = sorted.slice(offset, offset + pageSize);

  const name = columns.find(({ kind }) => kind !== "tick");
  const cell = (column: Column<Row>, content: ComponentChildren) => (
    <td
      key={column.title}
      class={`${column.kind ?? ""} ${column === name ? "name" : ""}`}
      data-title={column.title}
    >
      {content}
    </td>
  );
  return (
    <>
      <div class="scroll">
        <table aria-label={label} class={columns.length > mostNarrowColumns ? "wide" : ""}>
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.title} column={column} by={sortKeyOf(column)} order={order} />
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ row, key }) => (
              <tr key={key} class={classOf?.(row)}>
                {columns.map((column) => cell(column, column.cell(row)))}
              </tr>
            ))}
          </tbody>
          {columns.some((column) => column.total) && (
            <tfoot>
              <tr>
                {columns.map((column) =>
                  cell(column, column === name ? totalLabel : column.total?.(rows)),
                )}
              </tr>
            </tfoot>
          )}
        </table>
      </div>
      <Pager
        offset={offset}
        size={pageSize}
        shown={shown.length}
        total={rows.length}
        more={offset + pageSize < rows.length}
        onMove={view.move}
      />
    </>
  );
}
