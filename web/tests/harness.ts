import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import type { Browser, BrowserContext, Locator, Page } from "playwright-core";

import { launchChromium } from "./browser";
import { type Demo, startDemo } from "./demo";

const patienceMs = 20_000;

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
  context.setDefaultTimeout(patienceMs);
  const page = await context.newPage();
  await page.goto(demo.loginLink);
  await page.close();
}

export async function stop(): Promise<void> {
  await browser?.close();
  await (demo as Demo | undefined)?.stop();
}

/**
 * A test in a new tab. It also fails on an exception in the page, a request to another host,
 * and any error in the browser's console (as a breach of the CSP is) that `expected` does not match.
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
    try {
      await body(page);
      assert.deepEqual(faults, []);
    } finally {
      await page.unrouteAll({ behavior: "ignoreErrors" });
      await page.close();
    }
  });
}

/** Asks the server directly, so that the console is not its own witness. */
export async function api<T>(path: string): Promise<T> {
  const response = await context.request.get(`/api/v1/${path}`);
  assert.ok(response.ok(), `GET ${path}: ${await response.text()}`);
  return (await response.json()) as T;
}

/** Shows the page an edit of the server's answer, for states that the demo is not in. */
export async function amend<T>(page: Page, path: string, edit: (answer: T) => T): Promise<void> {
  const json = edit(await api<T>(path));
  await page.route(
    (url) => url.pathname === `/api/v1/${path}`,
    (route) => route.fulfill({ json }),
  );
}

export async function eventually(check: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + patienceMs;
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
