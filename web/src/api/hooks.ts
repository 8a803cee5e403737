import { useEffect, useState } from "preact/hooks";

import { useStore } from "../lib/store";
import { ApiError, get, messageOf, send, session } from "./client";
import type { Session } from "./cluster";

export const liveMs = 3_000;
/** For what the server must add up from its ledger. */
export const ledgerMs = 15_000;

export interface Remote<T> {
  /** The last answer. It stays while later requests fail, and until a new URL has answered. */
  data?: T;
  error?: ApiError;
  /** Whether `data` is still that of an earlier URL. */
  loading: boolean;
  reload: () => void;
}

/** Reads `url`, and again `everyMs` after each answer, so that requests never pile up. */
export function useRemote<T>(url: string | null, everyMs?: number, limitMs?: number): Remote<T> {
  const [answer, setAnswer] = useState<{ url?: string; data?: T; error?: ApiError }>({});
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    if (url === null) return;
    let wanted = true;
    let timer: number | undefined;
    const read = async () => {
      let wait = everyMs;
      try {
        const data = await get<T>(url, limitMs);
        if (wanted) setAnswer({ url, data });
      } catch (thrown) {
        const error = thrown instanceof ApiError ? thrown : new ApiError(0, messageOf(thrown));
        if (wanted)
          setAnswer((last) => ({ url, error, data: last.url === url ? last.data : undefined }));
        if (error.status === 0) wait = liveMs;
      }
      if (wanted && wait !== undefined) timer = window.setTimeout(() => void read(), wait);
    };
    void read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [url, everyMs, attempt]);

  const loading = answer.url !== url;
  return {
    data: answer.data,
    error: loading ? undefined : answer.error,
    loading,
    reload: () => setAttempt((count) => count + 1),
  };
}

interface DryRun<T> {
  answer?: T;
  error?: string;
}

/** The server's dry run of a write. It is never that of an earlier request. */
export function useDryRun<T>(
  method: "POST" | "PUT",
  url: string,
  request: object | null,
): DryRun<T> {
  const key = JSON.stringify([url, request]);
  const [outcome, setOutcome] = useState<DryRun<T> & { key?: string }>({});
  useEffect(() => {
    if (!request) return;
    let wanted = true;
    send<T>(method, url, { ...request, dry_run: true }).then(
      (answer) => wanted && setOutcome({ key, answer }),
      (error: unknown) => wanted && setOutcome({ key, error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [key]);
  return outcome.key === key ? outcome : {};
}

/** The progress of a write, and why it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = (action: () => Promise<void>) => {
    if (state.busy) return;
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}

export function useSession(): Session | undefined {
  return useStore(session) ?? undefined;
}

export function useMayWrite(): boolean {
  return useSession()?.role === "administrator";
}

/** The word for what comes from the GPUs' own sensors. */
export function useGpuEvidence(): string {
  return useSession()?.simulated ? "simulated" : "measured";
}
