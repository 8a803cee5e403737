import { printable } from "../lib/printable";
import { Store } from "../lib/store";
import type { Session } from "./cluster";

/** Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Undefined until the server has said; null when signed out. */
export const session = new Store<Session | null | undefined>(undefined);

/** When the server last answered, while it does not; null while it does. */
export const unansweredSince = new Store<number | null>(null);
let lastAnswer = Date.now();

// A server that hangs must look as lost as one that refuses, so every request has a limit.
const usualLimitMs = 60_000;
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

export function apiUrl(path: string | string[], query: Query = {}): string {
  return `/api/v1/${[path].flat().map(encodeURIComponent).join("/")}${queryString(query)}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Any string may be a user's, and all of them come through here on their way to the page. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value: unknown) =>
      typeof value === "string" ? printable(value) : value,
    );
  } catch {
    return undefined;
  }
}

async function exchange(url: string, init: RequestInit): Promise<[number, string]> {
  try {
    const response = await fetch(url, { ...init, cache: "no-store" });
    if (!gatewayErrors.includes(response.status)) {
      const text = await response.text();
      lastAnswer = Date.now();
      unansweredSince.set(null);
      return [response.status, text];
    }
  } catch {
    // Browsers do not say why a fetch failed, so every failure reads the same.
  }
  unansweredSince.set(lastAnswer);
  throw new ApiError(0, "The server is not answering.");
}

async function request(url: string, init: RequestInit): Promise<unknown> {
  const [status, text] = await exchange(url, init);
  const body = parse(text);
  if (status === 401) session.set(null);
  if (status >= 400) {
    const said = (body as { error?: unknown } | null | undefined)?.error;
    throw new ApiError(status, typeof said === "string" ? said : `The server answered ${status}.`);
  }
  if (body === undefined && text !== "") throw new ApiError(status, "The answer is not JSON.");
  return body;
}

export async function get<T>(url: string, limitMs = usualLimitMs): Promise<T> {
  return (await request(url, { signal: AbortSignal.timeout(limitMs) })) as T;
}

export async function send<T>(method: "POST" | "PUT" | "DELETE", url: string, body?: object) {
  return (await request(url, {
    method,
    headers: {
      "Content-Type": "application/json",
      "X-CSRF-Token": session.get()?.csrf_token ?? "",
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(usualLimitMs),
  })) as T;
}
