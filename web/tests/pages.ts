import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import type { Plan } from "../src/api/types";
import { energy } from "../src/lib/format";
import { download } from "./downloads";
import { api, button, eventually, heading, rowsOf, scenario, see } from "./harness";

const titles = "Overview Nodes Groups Budget Jobs Savings Waste Planner Reports Fabric Audit".split(
  " ",
);

const downloaded = async (page: Page, link: string) => (await download(page, link)).text;

export function pages(): void {
  scenario("every page loads, says that it is simulated, and fits a phone", async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto("/");
    for (const title of titles) {
      await page.getByRole("navigation").getByRole("link", { name: title }).click();
      await see(heading(page, title));
      await see(page.locator("main .panel"));
      await see(page.getByText("Simulated cluster"));
      assert.deepEqual(await page.getByRole("alert").allInnerTexts(), [], title);
      assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|\[object/, title);
      assert.ok(
        await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        title,
      );
    }
  });

  scenario("the overview draws its charts and every node, and keeps asking", async (page) => {
    const { nodes } = await api("/api/v1/nodes");
    await page.goto("/");
    for (const name of [/^Power, from/, /^Grid intensity, from/, /^PUE, from/]) {
      await see(page.getByRole("img", { name }).locator("canvas"));
    }
    await see(page.locator("[data-node]"));
    assert.equal(await page.locator("[data-node]").count(), nodes.length);
    await Promise.all([page.waitForResponse(/overview\?span=7d/), button(page, "7 days").click()]);
    await page.waitForResponse(/overview\?span=7d/);
  });

  scenario("a search leads to a node's GPUs", async (page) => {
    const { nodes } = await api("/api/v1/nodes");
    const node = nodes.findLast(({ state }) => state === "applied");
    assert.ok(node);
    await page.goto("/#/nodes");
    await page.getByLabel("Search").fill("no-such-node");
    await see(page.getByText("No node matches"));
    await page.getByLabel("Search").fill(node.name);
    await page.getByRole("link", { name: node.name }).click();
    await see(rowsOf(page, "GPUs"));
    assert.equal(await rowsOf(page, "GPUs").count(), node.gpus);
    await see(page.getByText("Simulated cluster"));
  });

  scenario("a job has a receipt, a power chart and downloads", async (page) => {
    const { jobs } = await api("/api/v1/jobs", { from: "7d", limit: 200 });
    const job = jobs.find(({ end }) => end !== null);
    assert.ok(job?.user);
    await page.goto("/#/jobs");
    await page.getByLabel("User").fill(job.user);
    await button(page, "Find").click();
    await eventually(async () => {
      const rows = await rowsOf(page, "Jobs").allInnerTexts();
      assert.ok(rows.length > 0 && rows.every((row) => row.split(/[\t\n]/).includes(job.user ?? "")));
    });
    await page.getByLabel("Job ID").fill(job.job_id);
    await button(page, "Find").click();
    await see(page.getByRole("img", { name: /^GPU power, from/ }));
    await see(page.locator(".card").getByText(energy(job.it_energy_kwh), { exact: true }));
    await see(page.getByText("Simulated cluster"));
    assert.ok((await downloaded(page, "CSV")).includes(job.job_id));
    assert.match(await downloaded(page, "Hugging Face card"), /^co2_eq_emissions:/);
  });

  scenario(
    "the planner explains a bad form, and draws the frontier of a good one",
    async (page) => {
      await page.goto("/#/planner");
      await page.getByLabel("Tokens").fill("plenty");
      await button(page, "Plan").click();
      await see(page.getByRole("alert").filter({ hasText: /plenty|tokens/i }));
      await page.getByLabel("Tokens").fill("22B");
      await button(page, "Plan").click();
      await see(heading(page, "Recommended plan"));
      await see(page.getByRole("img", { name: /^The carbon of each plan/ }));
      await see(rowsOf(page, "Plans on the frontier").filter({ hasText: "recommended" }));
      await see(page.getByText(/sbatch --nodes=\d+/));
      await see(page.getByText(/of the GPU's dense peak of \d+ TFLOP/));
      await see(page.getByText(/expected, which lose/));

      // Whether waiting pays depends on the hour, so the answer is given a wait.
      await page.route("**/api/v1/plan", async (route) => {
        const plan = (await (await route.fetch()).json()) as Plan;
        const recommended = { ...plan.recommended, start: plan.recommended.finish };
        await route.fulfill({ json: { ...plan, recommended } });
      });
      await button(page, "Plan").click();
      await button(page, "Start now instead").click();
      await see(heading(page, "Best plan that starts now"));
      assert.doesNotMatch(await page.getByText(/sbatch --nodes=\d+/).innerText(), /--begin/);
    },
    /status of 400/,
  );

  scenario("the overview leads with the saving, and that leads to a governed job", async (page) => {
    await page.goto("/#/overview");
    await see(
      page
        .locator(".card")
        .first()
        .filter({ hasText: /Measured saving.*kWh/ }),
    );
    await page.getByRole("link", { name: "Saved in the last 30 days" }).click();
    await see(rowsOf(page, "Savings by lever").filter({ hasText: "governor" }));
    await button(page, "Accounts").click();
    await see(rowsOf(page, "Savings by account").filter({ hasText: "language" }));
    assert.match(await downloaded(page, "CSV"), /^name,jobs,evidence,it_energy_kwh[^]*\nlanguage,/);
    await rowsOf(page, "Slowed jobs").getByRole("link").first().click();
    await see(page.getByRole("region", { name: "Saving" }).getByText("Slower by"));
  });

  scenario(
    "the demo has each kind of waste, and a hung job leads to its activity",
    async (page) => {
      await page.goto("/#/waste?period=now");
      for (const cause of ["Idle", "Empty", "Hung"]) {
        await see(rowsOf(page, "Waste by job").filter({ hasText: cause }));
      }
      await see(page.getByText(/below the clock of the job's other GPUs by heat/));
      await page.getByLabel("Period").selectOption("7d");
      await see(rowsOf(page, "Counted apart").filter({ hasText: /^[1-9]\d* timed-out job/ }));
      await see(rowsOf(page, "Counted apart").filter({ hasText: /^[1-9]\d* failed job/ }));
      await button(page, "Accounts").click();
      await see(rowsOf(page, "Waste by account").filter({ hasText: "language" }));
      assert.match(await downloaded(page, "CSV"), /^name,cause,gpu_hours[^]*\nlanguage,/);
      assert.match(await downloaded(page, "HTML"), /^<!doctype html>/);

      await page.goto("/#/overview");
      const hung = page.getByRole("listitem").filter({ hasText: /is hung: all \d+ GPUs/ });
      await hung.getByRole("link", { name: /^Job / }).first().click();
      await see(page.getByRole("img", { name: /^GPU activity: .* working, .* hung/ }));
      await see(page.getByText(/^warning: Its GPUs were hung/));
    },
  );

  scenario("a report can be regrouped and downloaded", async (page) => {
    await page.goto("/#/reports?period=24h");
    await see(rowsOf(page, "Usage by account"));
    await see(page.getByRole("img", { name: /^Mean power, from/ }));
    await page.getByLabel("Group by").selectOption("group");
    await see(rowsOf(page, "Usage by group"));
    assert.match(await downloaded(page, "CSV"), /facility_energy_kwh/);
    assert.match(await downloaded(page, "HTML"), /^<!doctype html>/);
  });
}
