import type { ComponentChildren } from "preact";

import type { Remote } from "../api/hooks";
import { capitalised } from "../lib/format";
import { type FieldLabels, inConsoleWords } from "../lib/wording";
import { Icon } from "./icon";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <b>{title}</b>
      <p>{children}</p>
    </div>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div class="empty" role="status" aria-busy="true">
      <span class="spinner" />
      <p>{what}…</p>
    </div>
  );
}

interface ProblemProps {
  message: string | undefined;
  /** Those of the form that the message is about. */
  fields?: FieldLabels;
  children?: ComponentChildren;
}

export function Problem({ message, fields, children }: ProblemProps) {
  if (message === undefined) return null;
  return (
    <div class="problem" role="alert">
      <Icon name="error" />
      <span>{capitalised(inConsoleWords(message, fields))}</span>
      {children}
    </div>
  );
}

interface LoadedProps<T> {
  from: Remote<T>;
  what: string;
  children: (data: T) => ComponentChildren;
}

/** Shows the data once it is there. Data that could not be refreshed stays, but is greyed. */
export function Loaded<T>({ from, what, children }: LoadedProps<T>) {
  const { data, error, loading, reload } = from;
  // The shell's banner already says that the server is not answering.
  const shownInBanner = error?.status === 0 && data !== undefined;
  return (
    <>
      {error && !shownInBanner && (
        <Problem message={`Could not load ${what}. ${capitalised(inConsoleWords(error.message))}`}>
          {error.status !== 400 && <button onClick={reload}>Try again</button>}
        </Problem>
      )}
      {data === undefined ? (
        !error && <Loading what={`Loading ${what}`} />
      ) : (
        <div class={`stack ${error ? "outdated" : ""}`} aria-busy={loading}>
          {children(data)}
        </div>
      )}
    </>
  );
}
