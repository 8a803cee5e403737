import type { Schema } from "../../api/types";
import { change, count, number, share, watts } from "../../lib/format";
import { Evidence, Facts, Notes } from "../../ui/layout";
import { Overrides } from "./overrides";

type Preview = Schema<"ChangePreview">;
type Figures = Pick<Preview, "gpu_power_now_w" | "gpu_power_after_w" | "slowdown">;

function powerText({ gpu_power_now_w: now, gpu_power_after_w: after }: Figures): string {
  const difference = change(now, after);
  if (difference === "") return watts(now);
  return difference === "0%"
    ? `stays at ${watts(now)}`
    : `${watts(now)} → ${watts(after)} (${difference})`;
}

function timeText({ slowdown }: Figures): string {
  const size = share(Math.abs(slowdown));
  if (size === "0%") return "as long as now";
  return `${size} ${slowdown < 0 ? "less time" : "longer"}`;
}

interface EffectProps {
  preview: Preview;
  overrides: Schema<"Override">[];
}

export function Effect({ preview, overrides }: EffectProps) {
  const { busy_gpus: busy, affected_busy_gpus: affected, full_load: full } = preview;
  return (
    <>
      <h3>
        Expected effect <Evidence of="estimated" />
      </h3>
      <Overrides items={overrides} linked={false} />
      <Facts
        rows={[
          ["Reaches", `${count(preview.nodes, "node")}, ${count(preview.gpus, "GPU")}`],
          [
            "Busy GPUs that change",
            busy === 0 ? "none, as no job is running" : `${number(affected)} of ${number(busy)}`,
          ],
          ["GPU power", powerText(preview)],
          ["Their jobs take", affected > 0 && timeText(preview)],
          [
            "With every GPU busy",
            busy < preview.gpus && full && `${powerText(full)}; jobs take ${timeText(full)}`,
          ],
        ]}
      />
      <Notes items={preview.notes} />
    </>
  );
}
