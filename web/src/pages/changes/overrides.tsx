import type { Schema } from "../../api/types";
import { count } from "../../lib/format";
import { href } from "../../lib/route";
import { Icon } from "../../ui/icon";

interface OverridesProps {
  items: Schema<"Override">[];
  /** A dialog has no links, since following one would lose it. */
  linked?: boolean;
}

/** What wins over a profile, and where. A job's own choice is usual, and so is no warning. */
export function Overrides({ items, linked = true }: OverridesProps) {
  if (items.length === 0) return null;
  return (
    <ul class="overrides">
      {items.map(({ by, by_jobs, nodes, gpus }) => (
        <li key={by} class={by_jobs ? "soft" : ""}>
          {!by_jobs && <Icon name="warning" />} Overridden by {by}:{" "}
          {gpus > 0 && `${count(gpus, "GPU")} of `}
          {linked ? <a href={href("nodes", "", { search: nodes })}>{nodes}</a> : nodes}
        </li>
      ))}
    </ul>
  );
}
