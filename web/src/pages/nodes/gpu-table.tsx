import type { Gpu, NodeState } from "../../api/types";
import { capitalised, ratio, sumOf, unknown, watts } from "../../lib/format";
import { compressHosts } from "../../lib/host-list";
import { href } from "../../lib/route";
import { Icon } from "../../ui/icon";
import { WithJobLinks } from "../../ui/job-link";
import { Meter, Notes } from "../../ui/layout";
import { ProfileName, StateBadge } from "../../ui/node-state";
import { Table } from "../../ui/table";

/** Each error, note and throttle reason once, with the GPUs that have it. */
function remarks(gpus: Gpu[]): string[] {
  const gpusByRemark = new Map<string, string[]>();
  for (const gpu of gpus) {
    const held =
      gpu.throttle_reasons.length > 0 && `held back by ${gpu.throttle_reasons.join(", ")}`;
    for (const remark of new Set([gpu.error, ...gpu.notes, held])) {
      if (!remark) continue;
      gpusByRemark.set(remark, [...(gpusByRemark.get(remark) ?? []), String(gpu.index)]);
    }
  }
  return [...gpusByRemark].map(
    ([remark, indices]) => `GPU ${compressHosts(indices).replace(/[[\]]/g, "")}: ${remark}`,
  );
}

function stateOf(gpu: Gpu): NodeState {
  if (gpu.error) return "failed";
  return gpu.in_sync ? "applied" : "pending";
}

function Enforced({ gpu }: { gpu: Gpu }) {
  const { enforced_power_limit_w: enforced, wanted } = gpu;
  if (enforced === null || wanted.power_limit_w === null || enforced === wanted.power_limit_w)
    return <>{watts(enforced)}</>;
  return (
    <span class="badge warning">
      <Icon name="warning" /> {watts(enforced)}
      <span class="unseen">, which is not what is wanted</span>
    </span>
  );
}

/** Without `live`, the node has stopped reporting, so its GPUs' state and power are unknown. */
export function GpuTable({ gpus, live }: { gpus: Gpu[]; live: boolean }) {
  const draw = (gpu: Gpu) => (live ? gpu.power_w : null);
  return (
    <>
      <Table
        label="GPUs"
        rows={gpus}
        keyOf={(gpu) => gpu.index}
        columns={[
          {
            title: "GPU",
            value: (gpu) => gpu.index,
            cell: (gpu) => <b title={gpu.uuid}>GPU {gpu.index}</b>,
          },
          {
            title: "State",
            cell: (gpu) => (live ? <StateBadge state={stateOf(gpu)} /> : unknown),
          },
          {
            title: "Profile",
            cell: (gpu) => (gpu.profile === null ? unknown : <ProfileName {...gpu} />),
          },
          {
            title: "Why",
            kind: "prose",
            cell: (gpu) => <WithJobLinks text={capitalised(gpu.origin)} />,
          },
          { title: "Method", cell: (gpu) => gpu.method || unknown },
          { title: "Wanted", cell: (gpu) => (gpu.method ? gpu.wanted.text : unknown) },
          { title: "Has", cell: (gpu) => (gpu.method ? gpu.applied.text : unknown) },
          { title: "Enforced", kind: "figure", cell: (gpu) => <Enforced gpu={gpu} /> },
          { title: "Baseline", kind: "figure", cell: (gpu) => watts(gpu.baseline.power_limit_w) },
          {
            title: "Draws",
            kind: "figure",
            value: draw,
            total: (all) => sumOf(all.map(draw), watts),
            cell: (gpu) => (
              <>
                {watts(draw(gpu))} <Meter share={ratio(draw(gpu), gpu.baseline.power_limit_w)} />
              </>
            ),
          },
          {
            title: "Jobs",
            cell: (gpu) => (
              <span class="badges">
                {gpu.jobs.map((id) => (
                  <a key={id} href={href("jobs", id)}>
                    {id}
                  </a>
                ))}
              </span>
            ),
          },
        ]}
      />
      <Notes items={remarks(gpus)} />
    </>
  );
}
