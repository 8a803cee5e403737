// Calls the demo's API, and holds each answer against openapi.json.
import assert from "node:assert/strict";

import type { ApiUrl } from "../src/api/client";
import type { Answer, Body, Method, Path, PathWith } from "../src/api/types";
import { demo } from "./harness";
import { checkExchange } from "./openapi";

export const succeeded = new Set<string>();
export const refused = new Set<string>();

interface Options<RequestBody = unknown> {
  body?: RequestBody;
  /** In place of the administrator's token. */
  headers?: Record<string, string>;
}

export async function exchange(
  status: number,
  method: Method,
  path: string,
  options: Options = {},
) {
  const url = demo.origin + path;
  const requestBody = options.body === undefined ? undefined : JSON.stringify(options.body);
  const response = await fetch(url, {
    method: method.toUpperCase(),
    headers: options.headers ?? { Authorization: `Bearer ${demo.token}` },
    body: requestBody,
    redirect: "manual",
  });
  const answer = await response.text();
  assert.equal(response.status, status, `${method} ${path}: ${answer}`);
  const contentType = response.headers.get("content-type") ?? "";
  const name = checkExchange({ method, url, requestBody, status, contentType, answer });
  if (status < 400) succeeded.add(name);
  else refused.add(name);
  return { answer, headers: response.headers };
}

/** A call that must succeed, with JSON. */
export async function call<M extends Method, P extends PathWith<M>>(
  method: M,
  url: ApiUrl<P>,
  options?: Options<Body<P, M>>,
) {
  const { answer } = await exchange(200, method, url, options);
  return JSON.parse(answer) as Answer<P, M>;
}

export const download = (url: ApiUrl<Path>) => exchange(200, "get", url);
