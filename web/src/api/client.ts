import { printable } from "../lib/printable";
import { Store } from "../lib/store";
import type { Answer, Body, Method, Path, PathKey, PathWith, QueryKey, Session } from "./types";

/** Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Undefined until the server has answered; null when signed out. */
export const session = new Store<Session | null | undefined>(undefined);

/** Null while the server answers. Otherwise the time of its last answer. */
export const unansweredSince = new Store<number | null>(null);
let lastAnswer = Date.now();

// Every request has a timeout, so that a server that hangs also shows as offline.
const defaultTimeoutMs = 60_000;
const gatewayErrors = [502, 504];

export type Query = Record<string, string | number | null | undefined>;

/** Leaves out what is empty, so that the server's defaults hold. */
export function queryString(query: Query): string {
  const params = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined && value !== null && value !== "") params.set(key, String(value));
  }
  const text = params.toString();
  return text && `?${text}`;
}

/** A URL whose type remembers its path in the API, and so what it takes and answers. */
export type ApiUrl<P extends Path> = string & { readonly apiPath: P };

// A query's values may come from a bookmark, so only the server can check them.
type UrlValues<P extends Path> = Record<PathKey<P>, string | number> &
  Partial<Record<QueryKey<P>, Query[string]>>;

/** The values may be left out where the path has no `{…}`, and must be where it takes none. */
export type UrlArguments<P extends Path> = [PathKey<P>] extends [never]
  ? [values?: [QueryKey<P>] extends [never] ? never : UrlValues<P>]
  : [values: UrlValues<P>];

/** Fills in the path's `{…}` from `values`, and makes a query of the rest. */
export function apiUrl<P extends Path>(path: P, ...values: UrlArguments<P>): ApiUrl<P>;
export function apiUrl(path: string, values: Query = {}): string {
  const query = { ...values };
  const filled = path.replace(/\{(\w+)\}/g, (_match, key: string) => {
    query[key] = undefined;
    return encodeURIComponent(String(values[key]));
  });
  return filled + queryString(query);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Escapes control characters in every string, since any of them may come from a user. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown) =>
      typeof value === "string" ? printable(value) : value,
    );
  } catch {
    return undefined;
  }
}

async function fetchText(url: string, init: RequestInit) {
  try {
    const response = await fetch(url, { ...init, cache: "no-store" });
    if (!gatewayErrors.includes(response.status)) {
      const text = await response.text();
      lastAnswer = Date.now();
      unansweredSince.set(null);
      return { status: response.status, text };
    }
  } catch {
    // Browsers do not say why a fetch failed, so every failure reads the same.
  }
  unansweredSince.set(lastAnswer);
  throw new ApiError(0, "The server is not answering.");
}

async function request(url: string, init: RequestInit): Promise<unknown> {
  const { status, text } = await fetchText(url, init);
  const body = parse(text);
  if (status === 401) session.set(null);
  if (status >= 400) {
    // A proxy's error need not have the server's shape.
    const error = (body as { error?: unknown } | null | undefined)?.error;
    const message = typeof error === "string" ? error : `The server answered ${status}.`;
    throw new ApiError(status, message);
  }
  if (body === undefined && text !== "") throw new ApiError(status, "The answer is not JSON.");
  return body;
}

export async function get<P extends PathWith<"get">>(url: ApiUrl<P>, timeoutMs = defaultTimeoutMs) {
  return (await request(url, { signal: AbortSignal.timeout(timeoutMs) })) as Answer<P>;
}

type Send = <M extends Exclude<Method, "get">, P extends PathWith<M>>(
  method: M,
  url: ApiUrl<P>,
  ...body: Body<P, M> extends undefined ? [] : [body: Body<P, M>]
) => Promise<Answer<P, M>>;

function sendWith(headers: Record<string, string>): Send {
  const write = (method: Method, url: string, ...[body]: unknown[]) =>
    request(url, {
      method: method.toUpperCase(),
      headers: {
        "Content-Type": "application/json",
        "X-CSRF-Token": session.get()?.csrf_token ?? "",
        ...headers,
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(defaultTimeoutMs),
    });
  return write as Send;
}

export const send = sendWith({});

/** For a write that must find a limit or a group as it was `seen`, or else find none. */
export function sendIfStill(seen: { version: string } | undefined): Send {
  return sendWith(seen ? { "If-Match": `"${seen.version}"` } : { "If-None-Match": "*" });
}

/** For a removal, which has done its work if the thing is gone, as after a reply that was lost. */
export function ignoreNotFound(error: unknown): void {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}
