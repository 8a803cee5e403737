import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { Schema } from "../../api/types";
import { liveMs, useGpuEvidence, useMayWrite, useRemote } from "../../api/hooks";
import { capitalised, exactTime, number, time, unknown, watts } from "../../lib/format";
import { href } from "../../lib/route";
import { Card, Evidence, PageHead, Panel } from "../../ui/layout";
import { isReporting, StateBadge, stateMeanings } from "../../ui/node-state";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";
import { ApplyDialog } from "../changes/apply-dialog";
import { GpuTable } from "./gpu-table";

function Jobs({ jobs }: { jobs: Schema<"NodeJob">[] }) {
  if (jobs.length === 0) return <Empty title="No job was reported on this node" />;
  return (
    <Table
      label="Jobs on this node"
      rows={jobs}
      keyOf={(job) => job.job_id}
      columns={[
        { title: "Job", cell: (job) => <a href={href("jobs", job.job_id)}>{job.job_id}</a> },
        { title: "User", cell: (job) => job.user },
        { title: "Start", cell: (job) => time(job.start) },
        { title: "GPUs", kind: "figure", cell: (job) => job.gpus.length },
        { title: "Asked for", cell: (job) => job.asked ?? "nothing" },
        { title: "Has", cell: (job) => job.profile },
        { title: "Why", kind: "prose", cell: (job) => job.notes.join("; ") },
      ]}
    />
  );
}

function Details({ node }: { node: Schema<"NodeDetail"> }) {
  const evidence = useGpuEvidence();
  const live = isReporting(node.state);
  const asOf = live ? "" : ", as last reported";
  return (
    <>
      <div class={`panel row verdict ${node.state}`}>
        <StateBadge state={node.state} />
        <span>{node.message ? capitalised(node.message) : stateMeanings[node.state]}</span>
        {node.last_seen && <span class="soft push">Last report {exactTime(node.last_seen)}</span>}
      </div>
      <div class="cards">
        <Card
          label="GPU power"
          value={watts(node.gpu_power_w)}
          evidence={evidence}
          detail={`Baseline caps ${watts(node.gpu_power_limit_w)}`}
        />
        <Card
          label="IT power"
          value={watts(node.it_power_w)}
          evidence="estimated"
          detail="GPUs and host"
        />
        <Card
          label="Busy GPUs"
          value={live ? `${number(node.busy_gpus)} of ${number(node.gpus)}` : unknown}
          detail={node.gpu_model}
        />
        <Card
          label={node.locked ? "Locked profile" : "Default profile"}
          value={node.profile ?? "none set"}
          detail={node.origin ? `From ${node.origin}` : "The node's own config decides"}
        />
      </div>
      <Panel title={`GPUs${asOf}`} aside={<Evidence of={evidence} />}>
        {node.gpu_status.length === 0 ? (
          <Empty title="No GPU was reported on this node" />
        ) : (
          <GpuTable gpus={node.gpu_status} live={live} />
        )}
      </Panel>
      <Panel
        title={`Jobs${asOf}`}
        aside={<a href={href("jobs", "", { nodes: node.name })}>Receipts of this node</a>}
      >
        <Jobs jobs={node.jobs} />
      </Panel>
    </>
  );
}

export function NodePage({ name }: { name: string }) {
  const remote = useRemote(apiUrl("/api/v1/nodes/{name}", { name }), liveMs);
  const mayWrite = useMayWrite();
  const [applying, setApplying] = useState(false);
  const lead = (
    <span class="badges">
      <a href={href("nodes")}>← All nodes</a>
      {remote.data?.groups.map((group) => (
        <a key={group} class="badge" href={href("nodes", "", { group })}>
          {group}
        </a>
      ))}
    </span>
  );
  return (
    <>
      <PageHead title={name} lead={lead}>
        {mayWrite && remote.data && (
          <button class="primary" onClick={() => setApplying(true)}>
            Set profile
          </button>
        )}
      </PageHead>
      <Loaded from={remote} what="this node">
        {(node) => <Details node={node} />}
      </Loaded>
      {applying && (
        <ApplyDialog
          target={{ nodes: name }}
          onClose={() => setApplying(false)}
          onApplied={remote.reload}
        />
      )}
    </>
  );
}
