import assert from "node:assert/strict";

import type { Schema } from "../src/api/types";
import { epoch, time } from "../src/lib/format";
import { weekOf } from "../src/lib/periods";
import { download } from "./downloads";
import { amend, api, rowsOf, scenario, see } from "./harness";

const day = (ago: number) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);

const balance: Schema<"SiteBalance"> = {
  ...{ job_energy_kwh: 700, idle_energy_kwh: 100, unattributed_energy_kwh: 0 },
  ...{ unexplained_it_kwh: 200, it_energy_kwh: 1000, it_only_kwh: 100, it_coverage: 1 },
  ...{ cooling_and_losses_kwh: 180, facility_energy_kwh: 1080, facility_coverage: 0.9 },
  ...{ facility_only_kwh: 0, facility_only_nodes_kwh: null, facility_only_overhead_kwh: null },
  ...{ unexplained_facility_kwh: null, pue: 1.2, pue_coverage: 0.9, carbon_kg: null, cost: null },
  findings: [
    {
      kind: "it_below_nodes",
      first: "2026-07-01T03:00:00Z",
      hours: 2,
      read_kwh: 5,
      compared_with_kwh: 9,
    },
  ],
  groups: [],
};

export function reports(): void {
  scenario("downloads of a rolling period have the screen's, and their own names", async (page) => {
    await page.goto("/#/reports?period=24h");
    await see(rowsOf(page, "Usage by account"));
    const first = await download(page, "CSV");
    await page.waitForTimeout(1100);
    const [again, html] = [await download(page, "CSV"), await download(page, "HTML")];
    const timesIn = (text: string) => text.split("\n")[1]?.match(/\d{4}-[\d-]+T[\d:]+Z/g) ?? [];
    await see(page.getByText(`${timesIn(first.text).map(time).join(" to ")} UTC`));
    assert.deepEqual([again.name, timesIn(again.text)], [first.name, timesIn(first.text)]);
    assert.match(first.name, /^report_from-.*_to-.*_by-account\.csv$/);
    assert.equal(html.name, first.name.replace(".csv", ".html"));
  });

  scenario("a week and dates can be chosen, and several keys", async (page) => {
    await page.goto("/#/reports");
    const week = weekOf(new Date(day(2)));
    await page.getByLabel("Period").selectOption(week);
    await page.getByLabel("Second key").selectOption("week");
    await see(rowsOf(page, "Usage by account and week").filter({ hasText: week }));
    assert.equal(await page.getByLabel("Third key").getByRole("option", { name: "day" }).count(), 0);

    await page.getByLabel("Period").selectOption("dates");
    await page.getByLabel("First day").fill(day(3));
    await page.getByLabel("Last day").fill(day(4));
    await see(page.getByRole("alert").filter({ hasText: "before the first" }));
    await page.getByLabel("Last day").fill(day(2));
    await page.reload();
    await see(page.getByText(`${day(3)} 00:00 to ${day(1)} 00:00 UTC`));
  });

  scenario("a year's chart has the power of the days that are recorded", async (page) => {
    const { total, from, to } = await api("/api/v1/report", { from: day(3), to: day(2) });
    const kilowatts = (total.it_energy_kwh ?? 0) / ((epoch(to) - epoch(from)) / 3600);
    const { timeline } = await api("/api/v1/report", { from: "365d" });
    const first = timeline.find((stretch) => stretch.it_energy_kwh !== null);
    assert.ok(first?.it_energy_kwh);
    const drawn = first.it_energy_kwh / ((epoch(first.end) - epoch(first.start)) / 3600);
    const week = await api("/api/v1/report", { from: "8d" });
    const recorded = week.timeline.find((stretch) => stretch.it_energy_kwh !== null);
    assert.equal(first.start, recorded?.start);
    assert.ok(drawn > 0.5 * kilowatts && drawn < 1.5 * kilowatts, `${drawn} against ${kilowatts}`);
    await page.goto("/#/reports?period=365d");
    await see(page.getByRole("img", { name: /^Mean power, from/ }));
  });

  scenario("the meters' balance adds up, and allowances show their pace", async (page) => {
    await amend(page, "/api/v1/report", (report) => ({ ...report, meter: balance }));
    const use: Schema<"AllowanceUse"> = {
      ...{ account: "vision", measure: "energy", unit: "kWh", allowance: 5000, alert_share: 0.9 },
      ...{ used: 2000, used_share: 0.4, projected: 6000, projected_share: 1.2, lower_bound: true },
      ...{ runs_out: "2026-07-26T00:00:00Z", state: "projected_over", evidence: "measured" },
    };
    await amend(page, "/api/v1/allowances", (answer) => ({ ...answer, allowances: [use] }));
    await page.goto("/#/reports");
    await see(page.getByText(/IT meter read less than its nodes in 2 hours.*5 kWh against.*9 kWh/));
    assert.deepEqual(
      await rowsOf(page, "The balance").locator('[data-title="Energy"]').allInnerTexts(),
      ["700 kWh", "100 kWh", "0 kWh", "200 kWh", "1 MWh", "-100 kWh", "180 kWh", "1.08 MWh"],
    );
    const row = await rowsOf(page, "Allowances").innerText();
    assert.match(row, /vision.*5 MWh.*at least 2 MWh.*40%.*120%.*on course to exceed/s);
  });
}
