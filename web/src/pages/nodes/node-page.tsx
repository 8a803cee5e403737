import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { Schema } from "../../api/types";
import { liveMs, useGpuEvidence, useMayWrite, useRemote } from "../../api/hooks";
import { capitalised, exactTime, number, unknown, watts } from "../../lib/format";
import { href, hrefAsLeft } from "../../lib/route";
import { figureColumn, jobColumn, textColumn, timeColumn } from "../../ui/columns";
import { Concerns } from "../../ui/concerns";
import { Card, Evidence, PageHead, Panel } from "../../ui/layout";
import { isReporting, StateBadge, stateMeanings } from "../../ui/node-state";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";
import { ApplyDialog } from "../changes/apply-dialog";
import { nodesTarget } from "../changes/target";
import { GpuTable } from "./gpu-table";

function Jobs({ jobs }: { jobs: Schema<"NodeJob">[] }) {
  if (jobs.length === 0) return <Empty title="No job was reported on this node" />;
  return (
    <Table<Schema<"NodeJob">>
      label="Jobs on this node"
      rows={jobs}
      keyOf={(job) => job.job_id}
      columns={[
        jobColumn(),
        textColumn("User", (job) => job.user),
        timeColumn("Start", (job) => job.start),
        figureColumn("GPUs", (job) => job.gpus.length, number),
        { title: "Asked for", cell: (job) => job.asked ?? "nothing" },
        textColumn("Has", (job) => job.profile),
        { title: "Why", kind: "prose", cell: (job) => job.notes.join("; ") },
      ]}
    />
  );
}

/** What is wrong comes first. A node with a warning is not shown as well, whatever it has applied. */
function Condition({ node }: { node: Schema<"NodeDetail"> }) {
  const onlyWarns = node.state === "applied" && node.warnings.length > 0;
  const warnings = node.warnings.map((message) => ({ severity: "warning" as const, message }));
  const state = (
    <div class="row">
      {!onlyWarns && (
        <>
          <StateBadge state={node.state} />
          <span>{node.message ? capitalised(node.message) : stateMeanings[node.state]}</span>
        </>
      )}
      {node.last_seen && <span class="soft push">Last report {exactTime(node.last_seen)}</span>}
    </div>
  );
  return (
    <section class={`panel verdict ${onlyWarns ? "warning" : node.state}`} aria-label="Condition">
      {!onlyWarns && state}
      <Concerns items={warnings} />
      {onlyWarns && state}
    </section>
  );
}

function Details({ node }: { node: Schema<"NodeDetail"> }) {
  const evidence = useGpuEvidence();
  const live = isReporting(node.state);
  const asOf = live ? "" : ", as last reported";
  return (
    <>
      <Condition node={node} />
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
      <a href={hrefAsLeft("nodes")}>← All nodes</a>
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
      {applying && remote.data && (
        <ApplyDialog
          target={nodesTarget([remote.data])}
          onClose={() => setApplying(false)}
          onApplied={remote.reload}
        />
      )}
    </>
  );
}
