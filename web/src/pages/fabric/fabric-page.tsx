import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { FabricCheck } from "../../api/types";
import { useGpuEvidence, useRemote } from "../../api/hooks";
import { count, number } from "../../lib/format";
import { Card, Notes, PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Drawing } from "./drawing";
import { dumpWords, Files } from "./files";
import { Benchmarks, Findings } from "./tables";

/** A dump changes only when an administrator takes another. */
const refreshMs = 60_000;

function Cards({ check: { summary } }: { check: FabricCheck }) {
  const evidence = useGpuEvidence();
  const tiers = `${number(summary.leaves)} leaf, ${number(summary.spines)} spine`;
  return (
    <div class="cards">
      <Card
        label="Errors"
        value={number(summary.errors)}
        detail={`and ${count(summary.warnings, "warning")}`}
      />
      {summary.switches !== null && (
        <>
          <Card
            label="Hosts"
            value={number(summary.compute_hosts)}
            detail={summary.rails !== null && `on ${count(summary.rails, "rail")}`}
            evidence={evidence}
          />
          <Card
            label="Switches"
            value={number(summary.switches)}
            detail={summary.cores ? `${tiers}, ${number(summary.cores)} core` : tiers}
            evidence={evidence}
          />
          <Card
            label="Links"
            value={number(summary.links)}
            detail={summary.host_link && `${summary.host_link} to the hosts`}
            evidence={evidence}
          />
        </>
      )}
    </div>
  );
}

function Report({ check }: { check: FabricCheck }) {
  const [shown, setShown] = useState<number>();
  const toggle = (finding: number) => setShown(finding === shown ? undefined : finding);
  return (
    <>
      <Cards check={check} />
      {check.drawing_svg !== null && (
        <Panel title="Switches and hosts">
          <Drawing svg={check.drawing_svg} shown={shown} />
        </Panel>
      )}
      <Panel title="Findings">
        {check.findings.length === 0 ? (
          <Empty title="Nothing is wrong">{check.headline}</Empty>
        ) : (
          <Findings check={check} shown={shown} onShow={toggle} />
        )}
      </Panel>
      {check.benchmarks.length > 0 && (
        <Panel title="Benchmarks">
          <Benchmarks rows={check.benchmarks} />
        </Panel>
      )}
      <Panel title="Files">
        <Files files={check.files} />
        <Notes items={check.warnings} />
      </Panel>
    </>
  );
}

export function FabricPage() {
  const remote = useRemote(apiUrl("/api/v1/fabric"), refreshMs);
  const lead = remote.data?.check
    ? dumpWords(remote.data.check)
    : "The InfiniBand fabric in its latest dump, and what to mend.";
  return (
    <>
      <PageHead title="Fabric" lead={lead} />
      <Loaded from={remote} what="the fabric">
        {({ folder, check }) =>
          check ? (
            <Report key={check.written} check={check} />
          ) : (
            <div class="panel">
              <Empty title="The server has no dump of the fabric">
                An administrator can save the output of ibnetdiscover in the folder {folder} on the
                server.
              </Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
