import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import { energy } from "../src/lib/format";
import { amend, api, button, eventually, heading, rowsOf, scenario, see } from "./harness";

const table = (page: Page, name: string) => page.getByRole("table", { name, exact: true });
const firstJob = (page: Page) => rowsOf(page, "Jobs").first().getByRole("link");

/** The cells that reach past the window, or whose text is wider than they are. */
function cutCells(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll("td")]
      .filter(
        (cell) =>
          cell.getBoundingClientRect().right > innerWidth - 12 ||
          cell.scrollWidth > cell.clientWidth + 1,
      )
      .map((cell) => `${cell.dataset.title ?? ""}: ${cell.innerText}`),
  );
}

export function tables(): void {
  scenario("a user's largest job and total are of all the pages", async (page) => {
    // Whole days that are over, so that no job joins them.
    const day = (ago: number) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
    const { jobs } = await api("/api/v1/jobs", { from: day(8), to: day(2), user: "dalia", limit: 1000 });
    const kwh = jobs.map((job) => job.facility_energy_kwh ?? 0);
    assert.ok(jobs.length > 50);
    await page.goto(`/#/jobs?user=dalia&period=${day(8)}..${day(3)}`);
    for (const extreme of [Math.max(...kwh), Math.min(...kwh)]) {
      await button(page, "Energy").click();
      await see(firstJob(page).filter({ hasText: jobs[kwh.indexOf(extreme)]?.job_id }));
    }
    const total = table(page, "Jobs").locator("tfoot");
    await see(total.getByText(`${jobs.length} jobs`));
    await see(total.getByText(energy(kwh.reduce((a, b) => a + b))));
  });

  scenario("a table sorts all its pages, and its order survives a reload", async (page) => {
    await page.goto("/#/reports?period=24h&by=node");
    await button(page, "Node").click();
    await button(page, "Node").click();
    await page.reload();
    await see(rowsOf(page, "Usage by node").first().filter({ hasText: "dgx127" }));
    await button(page, "Next").click();
    await see(rowsOf(page, "Usage by node").first().filter({ hasText: "dgx107" }));
    const shown = await page.locator(".card", { hasText: /^IT energy/ }).locator("b").innerText();
    await see(table(page, "Usage by node").locator("tfoot").getByText(shown));
  });

  scenario("filters and the scroll position survive a visit to a job", async (page) => {
    await page.goto("/#/jobs?account=vision");
    const link = rowsOf(page, "Jobs").nth(40).getByRole("link");
    await link.scrollIntoViewIfNeeded();
    const left = await page.evaluate(() => scrollY);
    assert.ok(left > 500);
    const returns = [
      () => page.goBack(),
      () => page.getByRole("navigation").getByRole("link", { name: "Jobs" }).click(),
    ];
    const isAsLeft = () =>
      eventually(async () => {
        assert.equal(await page.getByLabel("Account").inputValue(), "vision");
        assert.equal(await page.evaluate(() => scrollY), left);
      });
    for (const goBack of returns) {
      await link.click();
      await see(page.getByRole("heading", { name: /^Job \d/ }));
      assert.equal(await page.evaluate(() => scrollY), 0);
      await goBack();
      await isAsLeft();
    }
    await page.reload();
    await isAsLeft();
  });

  scenario("a Kubernetes job's id is a link in tables and notes", async (page) => {
    const id = "research.train_job-3f2a9c1b";
    await page.setViewportSize({ width: 390, height: 800 });
    await amend(page, "/api/v1/waste", (waste) => ({
      ...waste,
      jobs: waste.jobs.slice(0, 1).map((job) => ({ ...job, job_id: id, name: id })),
      notes: [`Job ${id} has a straggler.`],
    }));
    await page.goto("/#/waste");
    await see(rowsOf(page, "Waste by job"));
    assert.equal(await page.locator(`a[href="#/jobs/${id}"]`).count(), 2);
    assert.deepEqual(await cutCells(page), []);
  });

  scenario("no table hides a figure or a unit on a phone", async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    for (const title of "Nodes Groups Budget Jobs Savings Waste Reports Fabric".split(" ")) {
      await page.goto(`/#/${title.toLowerCase()}`);
      await see(heading(page, title));
      await see(page.locator("tbody td"));
      assert.deepEqual(await cutCells(page), [], title);
    }
  });
}
