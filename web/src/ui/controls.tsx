import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

import { number } from "../lib/format";
import { Icon, type IconName } from "./icon";

function Field({
  label,
  children,
}: {
  label: string;
  children: (id: string) => ComponentChildren;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  placeholder?: string;
  type?: "text" | "search" | "date" | "datetime-local";
  required?: boolean;
}

export function TextField({ label, onInput, type = "text", ...rest }: TextFieldProps) {
  return (
    <Field label={label}>
      {(id) => (
        <input
          id={id}
          type={type}
          autocomplete="off"
          spellcheck={false}
          onInput={(event) => onInput(event.currentTarget.value)}
          {...rest}
        />
      )}
    </Field>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  /** A value, or a value and the words for it. */
  options: readonly (Value | readonly [Value, string])[];
  onChange: (value: Value) => void;
}

function pairs<Value extends string>(options: ChoiceProps<Value>["options"]) {
  return options.map((option) =>
    typeof option === "string" ? ([option, option] as const) : option,
  );
}

export function Select<Value extends string>(props: ChoiceProps<Value>) {
  const { label, value, options, onChange } = props;
  const all = pairs(options);
  // A bookmark may hold a value that is not on offer; it still shows as the one in force.
  if (!all.some(([each]) => each === value)) all.push([value, value]);
  return (
    <Field label={label}>
      {(id) => (
        <select
          id={id}
          value={value}
          onChange={(event) => onChange(event.currentTarget.value as Value)}
        >
          {all.map(([each, words]) => (
            <option key={each} value={each}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Segments({ label, value, options, onChange }: ChoiceProps<string>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {pairs(options).map(([each, words]) => (
        <button
          key={each}
          type="button"
          aria-pressed={each === value}
          onClick={() => onChange(each)}
        >
          {words}
        </button>
      ))}
    </div>
  );
}

export function IconButton({
  icon,
  label,
  onClick,
}: {
  icon: IconName;
  label: string;
  onClick: () => void;
}) {
  return (
    <button type="button" class="quiet" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

/** It is disabled while it has no `url`. */
export function Download({ url, children }: { url: string | undefined; children: string }) {
  return (
    <a class="button" href={url} aria-disabled={url === undefined} download>
      <Icon name="download" /> {children}
    </a>
  );
}

interface PagerProps {
  offset: number;
  size: number;
  shown: number;
  total?: number;
  more: boolean;
  onMove: (offset: number) => void;
}

export function Pager({ offset, size, shown, total, more, onMove }: PagerProps) {
  if (offset === 0 && !more) return null;
  return (
    <div class="row end pager">
      <span class="soft">
        {shown > 0 && `${number(offset + 1)}–${number(offset + shown)}`}
        {total !== undefined && ` of ${number(total)}`}
      </span>
      <button disabled={offset === 0} onClick={() => onMove(Math.max(offset - size, 0))}>
        Previous
      </button>
      <button disabled={!more} onClick={() => onMove(offset + size)}>
        Next
      </button>
    </div>
  );
}

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** The browser's own modal, which holds the focus inside and closes on Escape. */
export function Dialog({ title, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing before it leaves the page gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}
