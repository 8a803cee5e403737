import type { Schema } from "../api/types";
import { capitalised } from "../lib/format";
import { expandHosts } from "../lib/host-list";
import { href } from "../lib/route";
import { Icon } from "./icon";

interface Concern {
  severity: Schema<"Severity">;
  message: string;
  nodes?: string;
  job_id?: string | null;
}

/** One node's own page starts with the cause. */
function hrefOfNodes(list: string): string {
  return expandHosts(list).length === 1 ? href("nodes", list) : href("nodes", "", { search: list });
}

export function Concerns({ items }: { items: Concern[] }) {
  if (items.length === 0) return null;
  return (
    <ul class="attention">
      {items.map(({ severity, message, nodes, job_id }, index) => (
        <li key={index} class={severity}>
          <Icon name={severity} />
          <div>
            <span class="unseen">{severity}: </span>
            {capitalised(message)}
            {job_id && <a href={href("jobs", job_id)}>Job {job_id}</a>}
            {nodes && <a href={hrefOfNodes(nodes)}>{nodes}</a>}
          </div>
        </li>
      ))}
    </ul>
  );
}
