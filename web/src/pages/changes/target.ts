import type { ClusterNode, Group } from "../../api/types";
import { compressHosts } from "../../lib/host-list";

/** What a profile is set on, and what each of its parts has now. */
export interface Target {
  request: { group: string } | { nodes: string };
  name: string;
  parts: { name: string; profile: string | null; locked: boolean }[];
}

export function groupTarget({ name, profile, locked }: Group): Target {
  return { request: { group: name }, name: `group ${name}`, parts: [{ name, profile, locked }] };
}

/** A lock that a node has from its group is the group's, and is not counted here. */
export function nodesTarget(nodes: ClusterNode[]): Target {
  const list = compressHosts(nodes.map(({ name }) => name));
  const parts = nodes.map(({ name, assignment }) => ({
    name,
    profile: assignment?.profile ?? null,
    locked: assignment?.locked ?? false,
  }));
  return { request: { nodes: list }, name: list, parts };
}

/** Undefined unless every part has the same one. */
export function commonProfile({ parts }: Target): string | undefined {
  const first = parts[0]?.profile ?? undefined;
  return parts.every(({ profile }) => profile === first) ? first : undefined;
}

/** Says which locks would go, or would spread to the rest of a selection. */
export function lockWarning({ parts }: Target, locked: boolean): string | undefined {
  const differing = parts.filter((part) => part.locked !== locked).map(({ name }) => name);
  if (differing.length === 0) return undefined;
  if (!locked) return `This removes the lock of ${compressHosts(differing)}.`;
  return differing.length < parts.length
    ? `This also locks ${compressHosts(differing)}.`
    : undefined;
}
