import assert from "node:assert/strict";

import { amend, api, button, rowsOf, scenario, see } from "./harness";

export function fabric(): void {
  scenario("the drawing shows every host, and leads from a finding to its place", async (page) => {
    const { check } = await api("/api/v1/fabric");
    assert.ok(check);
    const kinds = check.findings.map(({ kind }) => kind);
    assert.deepEqual([...kinds].sort(), ["missing_uplink", "narrow_link", "rail_swap"]);
    await page.goto("/#/fabric");
    await see(rowsOf(page, "Findings"));
    assert.equal(await rowsOf(page, "Findings").count(), 3);
    const drawing = page.getByRole("img", { name: /switches and hosts/ });
    assert.equal(await drawing.locator("rect", { hasText: /^dgx/ }).count(), 127);

    await button(page, `Show finding ${kinds.indexOf("narrow_link") + 1}`).click();
    await see(drawing.locator(".shown"));
    const shown = await drawing.locator(".shown").allTextContents();
    assert.deepEqual(shown.map((tip) => /^\w+/.exec(tip)?.[0]).sort(), ["dgx017", "leaf04"]);
  });

  scenario("an old dump beside a new file shows its own date", async (page) => {
    await amend(page, "/api/v1/fabric", ({ folder, check }) => {
      assert.ok(check);
      const files = [
        { name: "dump.txt", kind: "ibnetdiscover", written: "2024-03-01T10:00:00Z" },
        { name: "osu.txt", kind: "benchmark", written: check.written },
      ];
      return { folder, check: { ...check, files } };
    });
    await page.goto("/#/fabric");
    await see(page.getByText(/cabling is that of dump\.txt, written 2024-03-01 10:00 UTC/));
    await see(rowsOf(page, "Files").filter({ hasText: /osu\.txt.*\d (s|min)$/ }));
  });

  scenario("a server with no dump says where to put one", async (page) => {
    await amend(page, "/api/v1/fabric", ({ folder }) => ({ folder, check: null }));
    await page.goto("/#/fabric");
    await see(page.getByText(/ibnetdiscover in the folder \/.*\/fabric/));
  });
}
