import { useState } from "preact/hooks";

import type { LimitStatus, Schema } from "../../api/types";
import { apiUrl, ignoreNotFound, sendIfStill } from "../../api/client";
import { useDryRun, useRemote } from "../../api/hooks";
import { byName, duration, watts } from "../../lib/format";
import { Select, TextField } from "../../ui/controls";
import { Checkbox, FormDialog } from "../../ui/forms";
import { Loading, Problem } from "../../ui/states";
import { LimitEffect } from "./limit-effect";

interface Callbacks {
  onClose: () => void;
  onSaved: () => void;
}

// "1,200" may be either 1.2 or 1200, and a wrong guess would cap a cluster.
const isPlainNumber = (text: string) => /^\d+(\.\d+)?$/.test(text.trim());

/** The fields are in UTC, as every time in the console is. */
const fieldOf = (instant?: string | null) => instant?.slice(0, 16) ?? "";

/** A field has no seconds, so one that was not edited keeps those of its `original`. */
function instantOf(field: string, original?: string | null): string | null {
  if (field === fieldOf(original)) return original ?? null;
  return field ? new Date(`${field}Z`).toISOString() : null;
}

const usualSpans = [60, 300, 900, 1800, 3600];

/** In seconds, with the limit's own if it has another. */
function spanOptions(own?: number | null): [string, string][] {
  const spans = own && !usualSpans.includes(own) ? [own, ...usualSpans] : usualSpans;
  return spans.map((span) => [String(span), `The measured mean over ${duration(span)}`]);
}

const labels = {
  name: "Name",
  group: "Covers",
  limit_w: "Limit in kW",
  on: "Of",
  average_s: "Holds",
  from: "From (UTC)",
  until: "Until (UTC)",
  force: "Force it",
};

interface LimitDialogProps extends Callbacks {
  /** The limit to edit, as it was when the dialog opened; without one, a limit is made. */
  limit?: LimitStatus;
  /** That limit as it is now, unless it is gone. */
  present?: LimitStatus;
  onRestart?: (from: LimitStatus) => void;
}

export function LimitDialog({ limit, present, onRestart, onClose, onSaved }: LimitDialogProps) {
  const groups = useRemote(apiUrl("/api/v1/groups")).data?.groups ?? [];
  const [name, setName] = useState(limit?.name ?? "");
  const [power, setPower] = useState(limit ? String(limit.limit_w / 1000) : "");
  const [on, setOn] = useState(limit?.on ?? "it");
  const [group, setGroup] = useState(limit?.group ?? "");
  const [from, setFrom] = useState(fieldOf(limit?.from));
  const [until, setUntil] = useState(fieldOf(limit?.until));
  const [average, setAverage] = useState(String(limit?.average_s ?? ""));
  const [shadow, setShadow] = useState(limit?.shadow ?? false);

  // The request for which "Force it" was ticked. Any edit of the form unticks it.
  const [forcedFor, setForcedFor] = useState("");

  const trimmedName = name.trim();
  const request: Schema<"LimitRequest"> | null =
    trimmedName && isPlainNumber(power)
      ? {
          limit_w: Number(power) * 1000,
          on,
          group: group || null,
          from: instantOf(from, limit?.from),
          until: instantOf(until, limit?.until),
          average_s: average ? Number(average) : null,
          shadow,
        }
      : null;
  const url = apiUrl("/api/v1/budget/limits/{name}", { name: trimmedName });
  const send = sendIfStill(limit);
  // It is tried again when somebody changes the limit, so that the conflict shows at once.
  const { answer, error } = useDryRun(request && { url, request, at: present?.version }, (trial) =>
    send("put", url, { ...trial.request, dry_run: true }),
  );
  const newer = present?.version === limit?.version ? undefined : present;
  const preview = answer?.preview;
  const needsForce = !shadow && preview?.reachable === false;
  const force = needsForce && forcedFor === JSON.stringify(request);

  const save = async () => {
    if (!request)
      throw new Error("Write the limit as a plain number of kilowatts, such as 1200 or 42.5.");
    await send("put", url, { ...request, force });
    onSaved();
  };
  return (
    <FormDialog
      title={limit ? `Edit limit ${limit.name}` : "New limit"}
      verb={shadow ? "Save" : "Enforce"}
      fields={labels}
      danger={needsForce}
      blocked={request !== null && (!preview || (needsForce && !force))}
      onSubmit={save}
      onClose={onClose}
    >
      {!limit && <TextField label={labels.name} value={name} onInput={setName} required />}
      <Select
        label={labels.group}
        value={group}
        options={[["", "The whole cluster"], ...groups.map((each) => each.name).sort(byName)]}
        onChange={setGroup}
      />
      <div class="row">
        <TextField label={labels.limit_w} value={power} onInput={setPower} required />
        <Select
          label={labels.on}
          value={on}
          options={[
            ["it", "IT power"],
            ["facility", "Facility power, with cooling"],
          ]}
          onChange={setOn}
        />
      </div>
      <Select
        label={labels.average_s}
        value={average}
        options={[["", "The worst case, at every moment"], ...spanOptions(limit?.average_s)]}
        onChange={setAverage}
      />
      <div class="row">
        <TextField type="datetime-local" label={labels.from} value={from} onInput={setFrom} />
        <TextField type="datetime-local" label={labels.until} value={until} onInput={setUntil} />
      </div>
      <p class="soft">With no times, it holds from now on.</p>
      <Checkbox checked={shadow} onChange={setShadow}>
        Shadow: only show what it would do
      </Checkbox>
      <div class="preview" aria-live="polite">
        {!request && <p class="soft">Give a name and a limit to see the expected effect.</p>}
        {request && !preview && !error && <Loading what="Estimating the effect" />}
        {preview && <LimitEffect preview={preview} />}
        <Problem message={error} fields={labels}>
          {newer && (
            <button type="button" onClick={() => onRestart?.(newer)}>
              Start from the present {watts(newer.limit_w)}
            </button>
          )}
        </Problem>
      </div>
      {needsForce && (
        <>
          <Problem
            message={`Caps reach only ${watts(preview.floor_w)}, so this limit cannot be met.`}
          />
          <Checkbox
            checked={force}
            onChange={(checked) => setForcedFor(checked ? JSON.stringify(request) : "")}
          >
            {labels.force}: every GPU drops to its lowest cap, and jobs may be suspended
          </Checkbox>
        </>
      )}
    </FormDialog>
  );
}

export function RemoveDialog({ limit, onClose, onSaved }: Callbacks & { limit: LimitStatus }) {
  const enforced = ["met", "lowering", "exceeded"].includes(limit.state);
  const remove = async () => {
    const url = apiUrl("/api/v1/budget/limits/{name}", { name: limit.name });
    await sendIfStill(limit)("delete", url).catch(ignoreNotFound);
    onSaved();
  };
  return (
    <FormDialog
      title={`Remove limit ${limit.name}?`}
      verb="Remove"
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        {enforced
          ? `Its caps return at the config’s ramp, and its nodes may then draw more than ${watts(limit.it_limit_w)}.`
          : "It holds nothing back now."}
      </p>
    </FormDialog>
  );
}
