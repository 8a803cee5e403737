import { count, type Figure, watts } from "../../lib/format";

/** "659 kW, 1 node unknown" */
export function drawText(known: Figure, unknownNodes: number): string {
  if (known === null || unknownNodes === 0) return watts(known);
  return `${watts(known)}, ${count(unknownNodes, "node")} unknown`;
}
