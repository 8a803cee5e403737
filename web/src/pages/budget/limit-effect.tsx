import type { Schema } from "../../api/types";
import { number, share } from "../../lib/format";
import { Evidence, Facts } from "../../ui/layout";
import { drawText } from "./draw";

export function LimitEffect({ preview }: { preview: Schema<"LimitPreview"> }) {
  if (preview.nodes === 0)
    return <p class="soft">No node under this limit has reported, so its effect is unknown.</p>;
  return (
    <>
      <h3>
        Expected effect <Evidence of="estimated" />
      </h3>
      <Facts
        rows={[
          ["IT power now", drawText(preview.it_power_w, preview.unknown_nodes)],
          ["Busy GPUs capped", `${number(preview.capped_gpus)} of ${number(preview.busy_gpus)}`],
          [
            "Slowdown",
            preview.busy_gpus === 0
              ? "none, as no job is running"
              : `${share(preview.slowdown)} on average, ${share(preview.worst_slowdown)} at worst`,
          ],
          ["With every GPU busy", share(preview.full_load_slowdown)],
        ]}
      />
    </>
  );
}
