import type { ClusterNode } from "../../api/types";
import { byName } from "../../lib/format";
import { expandHosts } from "../../lib/host-list";
import { nodeStates } from "../../ui/node-state";

type Filter = (node: ClusterNode) => boolean;

function wordFilter(word: string): Filter {
  if (/[[,]/.test(word)) {
    const names = new Set(expandHosts(word));
    return (node) => names.has(node.name);
  }
  const part = word.toLowerCase();
  return (node) =>
    [
      node.name,
      node.rack,
      node.profile,
      node.gpu_model,
      node.state,
      ...node.groups,
      ...node.profiles_in_force,
    ].some((text) => text?.toLowerCase().includes(part));
}

/** Every word must match: a host list by name, and any other as part of what the table shows. */
export function searchFilter(search: string): Filter {
  const tests = search.split(/\s+/).filter(Boolean).map(wordFilter);
  return (node) => tests.every((test) => test(node));
}

const orders: Record<string, ((a: ClusterNode, b: ClusterNode) => number) | undefined> = {
  state: (a, b) =>
    nodeStates.indexOf(a.state) - nodeStates.indexOf(b.state) ||
    b.warnings.length - a.warnings.length,
  power: (a, b) => (b.gpu_power_w ?? -1) - (a.gpu_power_w ?? -1),
};

export function sortedNodes(nodes: ClusterNode[], by: string): ClusterNode[] {
  return [...nodes].sort((a, b) => (orders[by]?.(a, b) ?? 0) || byName(a.name, b.name));
}
