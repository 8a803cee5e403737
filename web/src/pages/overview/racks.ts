import type { ClusterNode } from "../../api/types";
import { byName } from "../../lib/format";

export interface Rack {
  name: string | null;
  nodes: ClusterNode[];
}

/** Nodes in no rack come last, in columns as tall as the racks, so that the map keeps its shape. */
export function racksOf(nodes: ClusterNode[]): Rack[] {
  const named = new Map<string, ClusterNode[]>();
  const loose: ClusterNode[] = [];
  for (const node of [...nodes].sort((a, b) => byName(a.name, b.name))) {
    if (node.rack === null) loose.push(node);
    else named.set(node.rack, [...(named.get(node.rack) ?? []), node]);
  }
  const racks: Rack[] = [...named]
    .sort(([a], [b]) => byName(a, b))
    .map(([name, nodes]) => ({ name, nodes }));
  const height = Math.max(4, ...racks.map((rack) => rack.nodes.length));
  for (let i = 0; i < loose.length; i += height)
    racks.push({ name: null, nodes: loose.slice(i, i + height) });
  return racks;
}

/** The node that an arrow key leads to from the named one. */
export function neighbour(racks: Rack[], name: string, key: string): ClusterNode | undefined {
  const column = racks.findIndex((rack) => rack.nodes.some((node) => node.name === name));
  const nodes = racks[column]?.nodes ?? [];
  const row = nodes.findIndex((node) => node.name === name);
  const before = racks[column - 1]?.nodes;
  const after = racks[column + 1]?.nodes;
  switch (key) {
    case "ArrowUp":
      return nodes[row - 1] ?? before?.at(-1);
    case "ArrowDown":
      return nodes[row + 1] ?? after?.[0];
    case "ArrowLeft":
      return before?.[row] ?? before?.at(-1);
    case "ArrowRight":
      return after?.[row] ?? after?.at(-1);
    default:
      return undefined;
  }
}
