import { apiUrl } from "../../api/client";
import { ledgerMs, useRemote, useSession } from "../../api/hooks";
import type { Receipt, Schema } from "../../api/types";
import {
  duration,
  energy,
  intensity,
  mass,
  number,
  pue,
  ratio,
  share,
  time,
  unknown,
  watts,
} from "../../lib/format";
import { href, hrefAsLeft } from "../../lib/route";
import { stepsOf } from "../../lib/steps";
import { Chart } from "../../ui/chart";
import { Concerns } from "../../ui/concerns";
import { Download } from "../../ui/controls";
import { Card, Evidence, Facts, Notes, PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { EnergyParts, joulesPerKwh, otherCosts, Sources } from "../../ui/tally";
import { ActivityBand } from "./activity";
import { JobState } from "./job-state";
import { ProgressPanel } from "./progress";
import { SavingPanel } from "./saving";

const sensorMethods: Receipt["gpu_methods"] = ["counter", "integrated", "share"];

/** A receipt's own evidence covers its host too, which is often estimated. */
function gpuEvidence({ evidence, gpu_methods: methods }: Receipt): Receipt["evidence"] {
  const sensed = methods.length > 0 && methods.every((method) => sensorMethods.includes(method));
  return sensed && evidence !== "simulated" ? "measured" : evidence;
}

function predictionText({ duration_s, it_energy_j, carbon_kg }: Schema<"JobEstimate">): string {
  const itEnergy = energy(it_energy_j / joulesPerKwh);
  return `${duration(duration_s)}, ${itEnergy} of IT energy, ${mass(carbon_kg)} CO₂e`;
}

function JobFacts({ job }: { job: Receipt }) {
  const seesNodes = useSession()?.role !== "user";
  return (
    <Panel title="The job" aside={<JobState state={job.state} />}>
      <Facts
        rows={[
          ["Name", job.name],
          ["Owner", [job.user, job.account].filter(Boolean).join(", in account ")],
          ["Partition", job.partition],
          ["Ran", `${time(job.start)} to ${job.state === "RUNNING" ? "now" : time(job.end)}`],
          [
            "Nodes",
            job.nodes && seesNodes ? (
              <a href={href("nodes", "", { search: job.nodes })}>{job.nodes}</a>
            ) : (
              job.nodes
            ),
          ],
          ["Profile", job.profile ?? unknown],
          ["Predicted", job.predicted && predictionText(job.predicted)],
          [
            "Throttled",
            job.throttled_gpu_s === null
              ? unknown
              : `${number(job.throttled_gpu_s / 3600)} GPU-hours`,
          ],
          [
            "Clock",
            job.activity.clock_share !== null &&
              `${share(job.activity.clock_share)} of the top clock while busy`,
          ],
          ["Market-based carbon", job.market_carbon_kg !== null && mass(job.market_carbon_kg)],
          ...otherCosts(job, job.sources),
        ]}
      />
    </Panel>
  );
}

function GpuPowerPanel({ job }: { job: Receipt }) {
  const power = stepsOf(job.power ?? []);
  return (
    <Panel title="GPU power and activity" aside={<Evidence of={gpuEvidence(job)} />}>
      <Chart
        label="GPU power"
        height={220}
        format={watts}
        fromZero
        stepped
        whenEmpty="The ledger holds no power over time for this job."
        times={power.times}
        series={[
          {
            label: "All its GPUs",
            tone: "a",
            fill: true,
            values: power.values((each) => each.gpu_power_w),
          },
        ]}
      />
      <ActivityBand job={job} />
    </Panel>
  );
}

function Attempt({ job }: { job: Receipt }) {
  const hasGpus = !job.metered || job.gpus > 0;
  const kgPerKwh = ratio(job.carbon_kg, job.facility_energy_kwh);
  return (
    <>
      {job.advice && (
        <Panel title="Advice">
          <Concerns items={[{ severity: "warning", message: job.advice }]} />
        </Panel>
      )}
      <div class="cards">
        <Card
          label="IT energy"
          value={energy(job.it_energy_kwh)}
          evidence={job.evidence}
          detail={hasGpus ? "GPUs and host" : "Its share of the host"}
        />
        <Card
          label="Facility energy"
          value={energy(job.facility_energy_kwh)}
          evidence="estimated"
          detail={`Mean PUE ${pue(job.mean_pue)}`}
        />
        <Card
          label="Carbon (CO₂e)"
          value={mass(job.carbon_kg)}
          evidence="estimated"
          detail={`Mean intensity ${intensity(kgPerKwh === null ? null : kgPerKwh * 1000)}`}
        />
        <Card
          label="Time"
          value={duration(job.duration_s)}
          detail={
            hasGpus ? `${number(job.gpus)} × ${job.gpu_models.join(", ") || "GPU"}` : "On CPUs only"
          }
        />
      </div>
      <ProgressPanel job={job} />
      <SavingPanel job={job} />
      {hasGpus && <GpuPowerPanel job={job} />}
      <div class="halves">
        <JobFacts job={job} />
        <EnergyParts tally={job} />
      </div>
      <Sources sources={job.sources} notes={job.notes} />
    </>
  );
}

export function JobPage({ id }: { id: string }) {
  const remote = useRemote(apiUrl("/api/v1/jobs/{id}", { id }), ledgerMs);
  const download = (format: string) => apiUrl("/api/v1/jobs/{id}", { id, format });
  return (
    <>
      <PageHead title={`Job ${id}`} lead={<a href={hrefAsLeft("jobs")}>← All jobs</a>}>
        {remote.data && <Download url={download("csv")}>CSV</Download>}
        {remote.data?.jobs.every((job) => job.carbon_kg !== null) && (
          <Download url={download("hugging-face")}>Hugging Face card</Download>
        )}
      </PageHead>
      {remote.error?.status === 404 ? (
        <div class="panel">
          <Empty title="The ledger has no such job">
            A job gets its receipt as soon as it starts on a node that reports. This page will show
            it then.
          </Empty>
        </div>
      ) : (
        <Loaded from={remote} what="this job">
          {({ jobs, warnings }) => (
            <>
              {jobs.map((job) => (
                <div class="stack" key={`${job.job_id} ${job.start ?? ""}`}>
                  {jobs.length > 1 && (
                    <h2>
                      {job.array_id ?? job.job_id}, from {time(job.start)}
                    </h2>
                  )}
                  <Attempt job={job} />
                </div>
              ))}
              <Notes items={warnings} />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
