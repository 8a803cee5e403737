import type { ComponentChildren } from "preact";

import type { Schema } from "../../api/types";
import { count } from "../../lib/format";
import { faultyField } from "../../lib/wording";
import { Select, TextField } from "../../ui/controls";
import { Problem } from "../../ui/states";

export type Kind = "training" | "batch" | "service";

type Choices = Schema<"Planner">;

/** Each starts as a job that fits the cluster, so that it can be planned without edits. */
export function examples({ max_gpus, engines }: Choices): Record<Kind, Values> {
  const most = Math.min(max_gpus || 512, 512);
  const model = most >= 128 ? "llama3-70b" : "llama3-8b";
  const served = {
    model,
    engine: engines[0] ?? "",
    precision: "",
    input_len: "1200",
    output_len: "300",
    prefix_cache: "0%",
    percentile: "mean",
    gpus_min: "",
    gpus_max: "",
    objective: "carbon",
  };
  return {
    training: {
      model,
      task: "pretrain",
      tokens: most >= 128 ? "22B" : "1B",
      seq_len: "8192",
      global_batch: "1536",
      precision: "",
      gpus_min: String(Math.ceil(most / 4)),
      gpus_max: String(most),
      deadline: "3d",
      objective: "carbon",
      min_saving: "1%",
    },
    batch: {
      ...served,
      requests: "500k",
      first_token: "",
      per_token: "",
      deadline: "3d",
      min_saving: "1%",
    },
    service: {
      ...served,
      demand: "2, 1, 6, 10, 8, 4",
      timezone: "UTC",
      first_token: "2s",
      per_token: "100ms",
    },
  };
}

/** What is typed in each field, by its key in the request. */
export type Values = Record<string, string>;

interface FieldSpec {
  key: string;
  label: string;
  options?: (string | readonly [string, string])[];
  placeholder?: string;
  required?: boolean;
  /** It takes a whole row. */
  wide?: boolean;
  hint?: string;
}

function trainingFields(choices: Choices): FieldSpec[] {
  return [
    {
      key: "task",
      label: "Task",
      wide: true,
      options: [
        ["pretrain", "Pre-training"],
        ["sft", "Full fine-tune"],
        ["lora", "LoRA"],
      ],
    },
    { key: "tokens", label: "Tokens", required: true },
    { key: "precision", label: "Precision", options: [["", "The model's"], ...choices.precisions] },
    { key: "seq_len", label: "Sequence length", required: true },
    { key: "global_batch", label: "Global batch", required: true },
    { key: "gpus_min", label: "Fewest GPUs", required: true },
    { key: "gpus_max", label: "Most GPUs", required: true },
  ];
}

const demandFields: FieldSpec[] = [
  {
    key: "demand",
    label: "Requests a second",
    required: true,
    wide: true,
    hint: "One rate if it is steady, or several in equal steps from midnight.",
  },
  { key: "timezone", label: "Time zone", placeholder: "UTC", wide: true },
];

function inferenceFields(choices: Choices, load: FieldSpec[]): FieldSpec[] {
  return [
    { key: "engine", label: "Engine", options: choices.engines },
    {
      key: "precision",
      label: "Precision",
      options: [["", "The model's"], ...choices.inference_precisions],
    },
    ...load,
    { key: "input_len", label: "Prompt tokens", required: true },
    { key: "output_len", label: "Answer tokens", required: true },
    { key: "prefix_cache", label: "Share of a prompt in the prefix cache", wide: true },
    { key: "first_token", label: "Limit on first token", placeholder: "none" },
    { key: "per_token", label: "Limit per token", placeholder: "none" },
    {
      key: "percentile",
      label: "The limits hold for",
      wide: true,
      options: [
        ["mean", "The mean"],
        ["p90", "The 90th percentile"],
        ["p99", "The 99th percentile"],
      ],
    },
    { key: "gpus_min", label: "Fewest GPUs", placeholder: "any" },
    { key: "gpus_max", label: "Most GPUs", placeholder: "any" },
  ];
}

function fieldsOf(kind: Kind, choices: Choices): FieldSpec[] {
  const model = { key: "model", label: "Model", options: choices.models, wide: true };
  const objective = { key: "objective", label: "Minimise", options: choices.objectives };
  if (kind === "service") {
    const options = choices.objectives.filter((name) => name !== "time");
    return [
      model,
      ...inferenceFields(choices, demandFields),
      { ...objective, options, wide: true },
    ];
  }
  const requests = { key: "requests", label: "Requests", required: true, wide: true };
  return [
    model,
    ...(kind === "batch" ? inferenceFields(choices, [requests]) : trainingFields(choices)),
    { key: "deadline", label: "Deadline", placeholder: "3d" },
    objective,
    { key: "min_saving", label: "Least saving that is worth more time", wide: true },
  ];
}

interface JobFormProps {
  kind: Kind;
  choices: Choices;
  values: Values;
  /** The server starts a message about one field with its key. */
  error: string | undefined;
  busy: boolean;
  onChange: (key: string, value: string) => void;
  onPlan: () => void;
  children: ComponentChildren;
}

export function JobForm(props: JobFormProps) {
  const { kind, choices, values, error, busy, onChange, onPlan, children } = props;
  const fields = fieldsOf(kind, choices);
  // The planner speaks of a job file's `gpus`, which the form has as a range.
  const labels = { gpus: "Most GPUs", ...Object.fromEntries(fields.map((f) => [f.key, f.label])) };
  const faulty = fields.find(({ key }) => key === faultyField(error, labels));
  const control = ({ key, label, options, placeholder, required }: FieldSpec) => {
    const common = { label, value: values[key] ?? "" };
    const set = (value: string) => onChange(key, value);
    return options ? (
      <Select {...common} options={options} onChange={set} />
    ) : (
      <TextField
        {...common}
        placeholder={placeholder}
        required={required}
        aria-invalid={key === faulty?.key}
        onInput={set}
      />
    );
  };
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onPlan();
      }}
    >
      {children}
      <div class="pairs job-fields">
        {fields.flatMap((field) => [
          <div key={field.key} class={field.wide ? "whole-row" : ""}>
            {control(field)}
            {field.hint && <p class="soft small">{field.hint}</p>}
          </div>,
          field === faulty && (
            // The form can be taller than the window, and its button is at the end.
            <div key="fault" class="whole-row" ref={reveal}>
              <Problem message={error} fields={labels} />
            </div>
          ),
        ])}
      </div>
      {!faulty && <Problem message={error} fields={labels} />}
      <button class="primary" aria-busy={busy}>
        Plan
      </button>
      <p class="soft small">
        {[choices.cluster, choices.max_gpus && count(choices.max_gpus, "GPU"), choices.site]
          .filter(Boolean)
          .join(" · ")}
      </p>
    </form>
  );
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "center" });
}
