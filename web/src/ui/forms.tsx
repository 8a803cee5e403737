import type { ComponentChildren } from "preact";

import { useAction } from "../api/hooks";
import type { FieldLabels } from "../lib/wording";
import { Dialog } from "./controls";
import { Problem } from "./states";

interface CheckboxProps {
  checked: boolean;
  disabled?: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Checkbox({ checked, disabled, onChange, children }: CheckboxProps) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {children}
    </label>
  );
}

interface FormDialogProps {
  title: string;
  /** The word on its button. */
  verb: string;
  /** What its errors call its fields. */
  fields?: FieldLabels;
  danger?: boolean;
  /** It cannot be submitted yet. */
  blocked?: boolean;
  /** The dialog closes if this succeeds, and shows why if it fails. */
  onSubmit: () => Promise<void>;
  onClose: () => void;
  children: ComponentChildren;
}

export function FormDialog(props: FormDialogProps) {
  const { title, verb, fields, danger, blocked, onSubmit, onClose, children } = props;
  const action = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!blocked) action.run(() => onSubmit().then(onClose));
        }}
      >
        {children}
        <Problem message={action.error} fields={fields} />
        <div class="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class={danger ? "danger" : "primary"} disabled={blocked} aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
