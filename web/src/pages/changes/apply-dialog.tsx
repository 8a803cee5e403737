import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import type { Schema } from "../../api/types";
import { useAction, useDryRun, useRemote } from "../../api/hooks";
import { change, count, number, share, watts } from "../../lib/format";
import { Dialog } from "../../ui/controls";
import { Checkbox } from "../../ui/forms";
import { Evidence, Facts, Notes } from "../../ui/layout";
import { Loaded, Loading, Problem } from "../../ui/states";
import { tracked } from "./tracked";

export type Target = { group: string } | { nodes: string };

function Effect({ preview }: { preview: Schema<"ChangePreview"> }) {
  const { gpu_power_now_w: now, gpu_power_after_w: after, slowdown } = preview;
  const difference = change(now, after);
  return (
    <>
      <h3>
        Expected effect <Evidence of="estimated" />
      </h3>
      <Facts
        rows={[
          ["GPU power", `${watts(now)} → ${watts(after)}${difference && ` (${difference})`}`],
          slowdown < 0 ? ["Speed-up", share(-slowdown)] : ["Slowdown", share(slowdown)],
          ["Reaches", `${count(preview.nodes, "node")}, ${count(preview.gpus, "GPU")}`],
          [
            "Busy GPUs that change",
            `${number(preview.affected_busy_gpus)} of ${number(preview.busy_gpus)}`,
          ],
        ]}
      />
      <Notes items={preview.notes} />
    </>
  );
}

interface ApplyDialogProps {
  target: Target;
  /** Whether the target is locked now; a new profile keeps the lock unless it is unticked. */
  wasLocked?: boolean;
  onClose: () => void;
  onApplied: () => void;
}

export function ApplyDialog({ target, wasLocked = false, onClose, onApplied }: ApplyDialogProps) {
  const profiles = useRemote(apiUrl("/api/v1/profiles"));
  // Undefined until one is chosen. Null clears the profile.
  const [profile, setProfile] = useState<string | null>();
  const [lock, setLock] = useState(wasLocked);
  const locked = lock && profile !== null;
  const request = profile === undefined ? null : { ...target, profile, locked };
  const { answer, error } = useDryRun(request, (body) =>
    send("post", apiUrl("/api/v1/changes"), { ...body, dry_run: true }),
  );
  const preview = answer?.preview;
  const action = useAction();
  const where = "group" in target ? `group ${target.group}` : target.nodes;

  // The profiles load after the dialog has opened, so the browser does not focus them itself.
  const choices = useRef<HTMLDivElement>(null);
  useEffect(() => choices.current?.querySelector("input")?.focus(), [profiles.data]);

  const apply = async () => {
    if (!request) return;
    const made = await send("post", apiUrl("/api/v1/changes"), request);
    const what = `${profile ?? "no profile"}${locked ? ", locked," : ""} on ${where}`;
    tracked.set({ change: made, what, undone: false });
    onApplied();
    onClose();
  };
  const choice = (name: string | null, description: string) => (
    <label key={name} class="choice">
      <input
        type="radio"
        name="profile"
        checked={profile === name}
        onChange={() => setProfile(name)}
      />
      <b>{name ?? "No profile"}</b> <span class="soft">{description}</span>
    </label>
  );

  return (
    <Dialog title={`Set the profile of ${where}`} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (preview) action.run(apply);
        }}
      >
        <Loaded from={profiles} what="the profiles">
          {(list) => (
            <div ref={choices} class="choices" role="radiogroup" aria-label="Profile">
              {list.profiles.map(({ name, description }) => choice(name, description))}
              {choice(null, "Clear what is set here")}
            </div>
          )}
        </Loaded>
        <Checkbox checked={locked} disabled={profile === null} onChange={setLock}>
          Lock it, so that jobs cannot choose another
        </Checkbox>
        <div class="preview" aria-live="polite">
          {!request && (
            <p class="soft">
              Choose a profile to see its expected effect. Nothing changes until you apply it.
            </p>
          )}
          {request && !preview && !error && <Loading what="Estimating the effect" />}
          {preview && <Effect preview={preview} />}
          <Problem message={error} />
        </div>
        <Problem message={action.error} />
        <div class="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class="primary" disabled={!preview} aria-busy={action.busy}>
            Apply
          </button>
        </div>
      </form>
    </Dialog>
  );
}
