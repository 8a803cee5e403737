import { useEffect, useState } from "preact/hooks";

import { useStore } from "../lib/store";
import { ApiError, type ApiUrl, get, messageOf, session } from "./client";
import type { Answer, PathWith, Session } from "./types";

/** How often a page refreshes what the server holds in memory. */
export const liveMs = 3_000;
/** The same, for what the server must add up from its ledger. */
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
export function useRemote<P extends PathWith<"get">>(
  url: ApiUrl<P> | null,
  everyMs?: number,
  timeoutMs?: number,
): Remote<Answer<P>> {
  const [answer, setAnswer] = useState<{ url?: string; data?: Answer<P>; error?: ApiError }>({});
  const [reloads, setReloads] = useState(0);

  useEffect(() => {
    if (url === null) return;
    let current = true;
    let timer: number | undefined;
    const read = async () => {
      let wait = everyMs;
      try {
        const data = await get(url, timeoutMs);
        if (current) setAnswer({ url, data });
      } catch (thrown) {
        const error = thrown instanceof ApiError ? thrown : new ApiError(0, messageOf(thrown));
        if (current)
          setAnswer((last) => ({ url, error, data: last.url === url ? last.data : undefined }));
        if (error.status === 0) wait = liveMs;
      }
      if (current && wait !== undefined) timer = window.setTimeout(() => void read(), wait);
    };
    void read();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [url, everyMs, reloads]);

  const loading = answer.url !== url;
  return {
    data: answer.data,
    error: loading ? undefined : answer.error,
    loading,
    reload: () => setReloads((count) => count + 1),
  };
}

/** The answer that is on the screen, unless that is still of an earlier URL. */
export function currentAnswer<T>({ data, loading }: Remote<T>): T | undefined {
  return loading ? undefined : data;
}

interface DryRun<T> {
  answer?: T;
  error?: string;
}

/**
 * Calls `dryRun` whenever `request` changes, unless it is null. The result is empty until the
 * server has answered the present request.
 */
export function useDryRun<Request extends object, T>(
  request: Request | null,
  dryRun: (request: Request) => Promise<T>,
): DryRun<T> {
  const key = JSON.stringify(request);
  const [outcome, setOutcome] = useState<DryRun<T> & { key?: string }>({});
  useEffect(() => {
    if (!request) return;
    let current = true;
    dryRun(request).then(
      (answer) => current && setOutcome({ key, answer }),
      (error: unknown) => current && setOutcome({ key, error: messageOf(error) }),
    );
    return () => {
      current = false;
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

/** The evidence of a figure that comes from the GPUs' own sensors. */
export function useGpuEvidence() {
  return useSession()?.simulated ? "simulated" : "measured";
}
