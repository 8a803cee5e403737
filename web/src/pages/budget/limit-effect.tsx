import type { Schema } from "../../api/types";
import { count, number, share, watts } from "../../lib/format";
import { Evidence, Facts } from "../../ui/layout";

export function LimitEffect({ preview }: { preview: Schema<"LimitPreview"> }) {
  if (preview.nodes === 0)
    return <p class="soft">No node under this limit has reported, so its effect is unknown.</p>;
  const unknownNodes =
    preview.unknown_nodes > 0 && preview.it_power_w !== null
      ? `, ${count(preview.unknown_nodes, "node")} unknown`
      : "";
  return (
    <>
      <h3>
        Expected effect <Evidence of="estimated" />
      </h3>
      <Facts
        rows={[
          ["Draws now", `${watts(preview.it_power_w)} IT${unknownNodes}`],
          ["Busy GPUs capped", `${number(preview.capped_gpus)} of ${number(preview.busy_gpus)}`],
          [
            "Slowdown",
            `${share(preview.slowdown)} on average, ${share(preview.worst_slowdown)} at worst`,
          ],
          ["With every GPU busy", share(preview.full_load_slowdown)],
        ]}
      />
    </>
  );
}
