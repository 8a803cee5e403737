import { byName } from "./format";

export interface Order {
  by: string;
  ascending: boolean;
}

/** Null where it is unknown. */
export type SortValue = string | number | null;

/** Reads "energy" or "energy:asc", which is how both the API and the address give an order. */
export function parseOrder(text: string): Order {
  const [by = "", way] = text.split(":");
  return { by, ascending: way === "asc" };
}

export function orderText({ by, ascending }: Order): string {
  return ascending ? `${by}:asc` : by;
}

/** Unknown values come last in either direction, and equal ones keep their order. */
export function sortedBy<Item>(
  items: Item[],
  valueOf: (item: Item) => SortValue,
  ascending: boolean,
): Item[] {
  return [...items].sort((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const rising = typeof a === "number" && typeof b === "number" ? a - b : byName(`${a}`, `${b}`);
    return ascending ? rising : -rising;
  });
}
