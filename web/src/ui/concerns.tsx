import type { Schema } from "../api/types";
import { capitalised } from "../lib/format";
import { href } from "../lib/route";
import { Icon } from "./icon";

interface Concern {
  severity: Schema<"Severity">;
  message: string;
  nodes?: string;
}

export function Concerns({ items }: { items: Concern[] }) {
  if (items.length === 0) return null;
  return (
    <ul class="attention">
      {items.map(({ severity, message, nodes }, index) => (
        <li key={index} class={severity}>
          <Icon name={severity} />
          <div>
            <span class="unseen">{severity}: </span>
            {capitalised(message)}
            {nodes && <a href={href("nodes", "", { search: nodes })}>{nodes}</a>}
          </div>
        </li>
      ))}
    </ul>
  );
}
