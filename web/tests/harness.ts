import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import type { Browser, BrowserContext, Locator, Page, Request } from "playwright-core";

import { apiUrl, type UrlArguments } from "../src/api/client";
import type { Answer, PathWith } from "../src/api/types";
import { launchChromium } from "./browser";
import { type Demo, startDemo } from "./demo";
import { checkExchange } from "./openapi";

const timeoutMs = 20_000;

// The demo prints one login link, so all the tests share one session, each in a tab of its own.
export let demo: Demo;
let browser: Browser | undefined;
let context: BrowserContext;

export async function start(): Promise<void> {
  browser = await launchChromium();
  demo = await startDemo();
  context = await browser.newContext({
    baseURL: demo.origin,
    viewport: { width: 1400, height: 900 },
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(timeoutMs);
  const page = await context.newPage();
  await page.goto(demo.loginLink);
  await page.close();
}

export async function stop(): Promise<void> {
  await browser?.close();
  await (demo as Demo | undefined)?.stop();
}

/** The browser discards an answer when its page moves on, and such a one is not checked. */
async function checkAgainstDocument(request: Request): Promise<void> {
  const response = await request.response().catch(() => null);
  const answer = await response?.text().catch(() => undefined);
  if (!response || answer === undefined) return;
  checkExchange({
    method: request.method(),
    url: request.url(),
    requestBody: request.postData(),
    status: response.status(),
    contentType: response.headers()["content-type"] ?? "",
    answer,
  });
}

/**
 * A test in a new tab. It also fails on an exception in the page, a request to another host, an
 * API call that differs from openapi.json, and any error in the browser's console (such as a
 * breach of the CSP) that `expected` does not match.
 */
export function scenario(
  name: string,
  body: (page: Page) => Promise<void>,
  expected?: RegExp,
): void {
  it(name, async () => {
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.type() !== "error" || expected?.test(message.text())) return;
      faults.push(`${message.text()} (${message.location().url})`);
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== demo.origin) faults.push(`asked for ${request.url()}`);
    });
    const checks: Promise<unknown>[] = [];
    page.on("requestfinished", (request) => {
      if (!new URL(request.url()).pathname.startsWith("/api/")) return;
      const check = checkAgainstDocument(request);
      checks.push(check.catch((error: unknown) => faults.push(String(error))));
    });
    try {
      await body(page);
      await Promise.all(checks);
      assert.deepEqual(faults, []);
    } finally {
      await page.unrouteAll({ behavior: "ignoreErrors" });
      await page.close();
    }
  });
}

async function getJson(url: string): Promise<unknown> {
  const response = await context.request.get(url);
  assert.ok(response.ok(), `GET ${url}: ${await response.text()}`);
  return response.json();
}

/** Asks the server directly, to check what the console shows. */
export async function api<P extends PathWith<"get">>(path: P, ...values: UrlArguments<P>) {
  return (await getJson(apiUrl(path, ...values))) as Answer<P>;
}

/** Shows the page an edit of the server's answer, for states that the demo is not in. */
export async function amend<P extends PathWith<"get">>(
  page: Page,
  path: P,
  edit: (answer: Answer<P>) => Answer<P>,
): Promise<void> {
  const json = edit((await getJson(path)) as Answer<P>);
  await page.route(
    (url) => url.pathname === path,
    (route) => route.fulfill({ json }),
  );
}

export async function eventually(check: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(200);
    }
  }
}

export const see = (locator: Locator) => locator.first().waitFor();
export const heading = (page: Page, name: string) =>
  page.getByRole("heading", { name, exact: true });
export const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
export const rowsOf = (page: Page, name: string) =>
  page.getByRole("table", { name, exact: true }).locator("tbody tr");
export const hasFocus = (locator: Locator) => see(locator.and(locator.page().locator(":focus")));
