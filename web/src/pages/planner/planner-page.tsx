import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import { useAction, useRemote } from "../../api/hooks";
import type { Answer, Body, Schema } from "../../api/types";
import { replaceQuery, type Route, setQuery } from "../../lib/route";
import { Segments } from "../../ui/controls";
import { PageHead, Panel } from "../../ui/layout";
import { Empty, Loaded, Loading } from "../../ui/states";
import { formIn } from "./address";
import { InferenceResult } from "./inference-result";
import { examples, JobForm, type Kind, type Values } from "./job-form";
import { PlanResult } from "./plan-result";

const kinds = [
  ["training", "Training"],
  ["batch", "Inference batch"],
  ["service", "Service"],
] as const;

const titles: Record<Kind, string> = {
  training: "The training job",
  batch: "The batch of inference requests",
  service: "The inference service",
};

/** The server checks the values, and gives a blank field its default. */
function bodyOf(job: Values) {
  const filled = Object.entries(job).filter(([, value]) => value !== "");
  return Object.fromEntries(filled) as unknown as Body<"/api/v1/plan", "post">;
}

interface Planned {
  plan: Answer<"/api/v1/plan", "post">;
  /** The form that it was made from, as JSON. */
  form: string;
}

function Planner({ choices, query }: { choices: Schema<"Planner">; query: Route["query"] }) {
  const kind = kinds.find(([each]) => each === query.kind)?.[0] ?? "training";
  const job = formIn(query, examples(choices)[kind]);
  const form = JSON.stringify(job);
  const [answers, setAnswers] = useState<Partial<Record<Kind, Planned>>>({});
  const [lastAsked, setLastAsked] = useState(kind);
  const queriesOfKinds = useRef<Record<string, Route["query"] | undefined>>({});
  const action = useAction();
  const answer = answers[kind];
  const outdated = answer !== undefined && answer.form !== form;

  const plan = async () => {
    setLastAsked(kind);
    setAnswers((last) => ({ ...last, [kind]: undefined }));
    const planned = await send("post", apiUrl("/api/v1/plan"), bodyOf(job));
    setAnswers((last) => ({ ...last, [kind]: { plan: planned, form } }));
  };
  // An address that was planned is planned again when it is opened.
  useEffect(() => {
    if (query.planned && answer?.form !== form) action.run(plan);
  }, [kind, form, query.planned]);

  const edit = (key: string, value: string) => {
    const edited = { ...job, [key]: value };
    setQuery({ kind, ...edited, planned: JSON.stringify(edited) === answer?.form ? "yes" : null });
  };
  const submit = () => {
    action.run(plan);
    setQuery({ kind, ...job, planned: "yes", choice: null });
  };
  const changeKind = (next: string) => {
    queriesOfKinds.current[kind] = query;
    replaceQuery(queriesOfKinds.current[next] ?? { kind: next });
  };
  return (
    <div class="planner">
      <Panel title={titles[kind]}>
        <JobForm
          kind={kind}
          choices={choices}
          values={job}
          error={lastAsked === kind ? action.error : undefined}
          busy={action.busy}
          onChange={edit}
          onPlan={submit}
        >
          <Segments label="Kind of job" value={kind} options={kinds} onChange={changeKind} />
        </JobForm>
      </Panel>
      {answer ? (
        <div class="stack" key={kind}>
          {outdated && <p class="soft">The form has changed since this plan was made.</p>}
          <div class={`stack ${outdated ? "outdated" : ""}`}>
            {"gpus_needed" in answer.plan ? (
              <InferenceResult plan={answer.plan} choice={query.choice} />
            ) : (
              <PlanResult plan={answer.plan} choice={query.choice} />
            )}
          </div>
        </div>
      ) : (
        <div class="panel centred">
          {action.busy && lastAsked === kind ? (
            <Loading what="Searching layouts, profiles and start times" />
          ) : (
            <Empty title="No plan yet">
              Describe a job and press Plan, to see which GPU count, profile and start time are
              best. Nothing is submitted.
            </Empty>
          )}
        </div>
      )}
    </div>
  );
}

export function PlannerPage({ query }: Pick<Route, "query">) {
  const choices = useRemote(apiUrl("/api/v1/planner"));
  return (
    <>
      <PageHead
        title="Planner"
        lead="Estimate the time, energy and carbon of training or inference before it runs."
      />
      <Loaded from={choices} what="the planner">
        {(data) => <Planner choices={data} query={query} />}
      </Loaded>
    </>
  );
}
