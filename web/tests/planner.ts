import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import type { Schema } from "../src/api/types";
import { withUnit } from "../src/lib/format";
import { button, heading, rowsOf, scenario, see } from "./harness";

async function open(page: Page, kind: string): Promise<void> {
  await page.goto("/#/planner");
  await button(page, kind).click();
}

async function planned<Plan>(page: Page): Promise<Plan> {
  const response = page.waitForResponse("**/api/v1/plan");
  await button(page, "Plan").click();
  await see(heading(page, "Recommended plan"));
  return (await (await response).json()) as Plan;
}

export function planner(): void {
  scenario("a service shows its GPUs, joules, latencies and commands", async (page) => {
    await open(page, "Service");
    await page.getByLabel("Engine").selectOption("sglang");
    await page.getByLabel("The limits hold for").selectOption("p90");
    const { job, recommended } = await planned<Schema<"InferencePlan">>(page);
    assert.deepEqual([job.engine, job.percentile, job.peak_requests_per_s], ["sglang", "p90", 10]);
    const joules = withUnit(recommended.energy_per_token_j, "J");
    await see(page.locator(".card").filter({ hasText: "Energy a token" }).getByText(joules));
    await see(page.getByText(/at p99; the limit is 100 ms \(p90\)/));
    await see(page.getByText(/sglang.* MODEL --/));
    await see(page.getByText(/sbatch .*--gres=gpu:\d/));
    await see(rowsOf(page, "Replicas through the day"));
  });

  scenario("a batch fits a phone, and each kind keeps its form and plan", async (page) => {
    await page.setViewportSize({ width: 375, height: 700 });
    await open(page, "Inference batch");
    await page.getByLabel("Requests", { exact: true }).fill("200k");
    const { job } = await planned<Schema<"InferencePlan">>(page);
    assert.equal(job.requests, 200_000);
    await see(page.getByText(/^vllm serve MODEL --/));
    assert.ok(await page.evaluate<boolean>("document.documentElement.scrollWidth <= innerWidth"));
    await button(page, "Training").click();
    await see(page.getByText("No plan yet"));
    await button(page, "Inference batch").click();
    await see(page.getByText(/for 200,000 requests/));
  });

  scenario(
    "a mistake stands at its field",
    async (page) => {
      await open(page, "Service");
      await page.getByLabel("Requests a second").fill("rates.csv");
      await button(page, "Plan").click();
      await see(page.getByRole("alert").filter({ hasText: /^Requests a second: .*rates\.csv/ }));
      assert.equal(await page.getByLabel("Requests a second").getAttribute("aria-invalid"), "true");
      await button(page, "Training").click();
      await page.getByRole("alert").waitFor({ state: "detached" });
    },
    /status of 400/,
  );

  scenario("the form and the plan are in the address, and sbatch's line is copied", async (page) => {
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await open(page, "Training");
    await page.getByLabel("Tokens").fill("5B");
    await page.getByLabel("Least saving").fill("");
    await planned(page);
    const other = rowsOf(page, "Plans on the frontier").filter({ hasNotText: "recommended" });
    // The frontier may be only the recommended plan.
    if ((await other.count()) > 0) await other.last().getByRole("radio").check();
    const sizeOf = async () => /on \d+ GPUs with \S+/.exec(await page.locator(".lead").innerText())?.[0];
    const size = await sizeOf();
    assert.ok(size);
    await page.reload();
    assert.equal(await sizeOf(), size);
    await page.getByRole("navigation").getByRole("link", { name: "Fabric" }).click();
    await see(heading(page, "Fabric"));
    await page.goBack();
    assert.equal(await page.getByLabel("Tokens").inputValue(), "5B");
    assert.equal(await page.getByLabel("Least saving").inputValue(), "");
    await button(page, "Copy the sbatch line").click();
    await see(page.getByText("Copied"));
    assert.equal(
      await page.evaluate(() => navigator.clipboard.readText()),
      await page.getByText(/^TZ=UTC sbatch/).innerText(),
    );
  });

  scenario("training takes a task", async (page) => {
    await open(page, "Training");
    await page.getByLabel("Task").selectOption("lora");
    assert.match((await planned<Schema<"Plan">>(page)).job.description, /lora/i);
  });
}
