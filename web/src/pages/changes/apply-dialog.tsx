import { useEffect, useRef, useState } from "preact/hooks";

import { apiUrl, send } from "../../api/client";
import { useAction, useDryRun, useRemote } from "../../api/hooks";
import { Concerns } from "../../ui/concerns";
import { Dialog } from "../../ui/controls";
import { Checkbox } from "../../ui/forms";
import { Loaded, Loading, Problem } from "../../ui/states";
import { Effect } from "./effect";
import { commonProfile, lockWarning, type Target } from "./target";
import { tracked } from "./tracked";

interface ApplyDialogProps {
  target: Target;
  onClose: () => void;
  onApplied: () => void;
}

export function ApplyDialog({ target, onClose, onApplied }: ApplyDialogProps) {
  const profiles = useRemote(apiUrl("/api/v1/profiles"));
  // Undefined until one is chosen. Null clears the profile.
  const [profile, setProfile] = useState<string | null | undefined>(commonProfile(target));
  const [lock, setLock] = useState(target.parts.some((part) => part.locked));
  const locked = lock && profile !== null;
  const warning = lockWarning(target, locked);
  const request = profile === undefined ? null : { ...target.request, profile, locked };
  const { answer, error } = useDryRun(request, (body) =>
    send("post", apiUrl("/api/v1/changes"), { ...body, dry_run: true }),
  );
  const preview = answer?.preview;
  const action = useAction();

  // The profiles load after the dialog has opened, so the browser does not focus them itself.
  const choices = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const radios = [...(choices.current?.querySelectorAll("input") ?? [])];
    (radios.find((radio) => radio.checked) ?? radios[0])?.focus();
  }, [profiles.data]);

  const apply = async () => {
    if (!request) return;
    const made = await send("post", apiUrl("/api/v1/changes"), request);
    const what = `${profile ?? "no profile"}${locked ? ", locked," : ""} on ${target.name}`;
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
    <Dialog title={`Set the profile of ${target.name}`} onClose={onClose}>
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
        {warning && <Concerns items={[{ severity: "warning", message: warning }]} />}
        <div class="preview" aria-live="polite">
          {!request && (
            <p class="soft">
              Choose a profile to see its expected effect. Nothing changes until you apply it.
            </p>
          )}
          {request && !preview && !error && <Loading what="Estimating the effect" />}
          {answer?.changed === false && <p class="soft">This is what is set now.</p>}
          {preview && <Effect preview={preview} overrides={answer.overrides} />}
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
