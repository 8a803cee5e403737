import assert from "node:assert/strict";

import { amend, button, heading, rowsOf, scenario, see } from "./harness";

export function states(): void {
  scenario("stale and silent nodes have a word and an icon, and no power", async (page) => {
    await amend(page, "/api/v1/nodes", ({ nodes }) => ({
      nodes: nodes.slice(0, 2).map((node, i) => ({
        ...node,
        state: i ? ("silent" as const) : ("stale" as const),
        gpu_power_w: null,
      })),
    }));
    await page.goto("/");
    for (const state of ["stale", "silent"]) {
      await see(page.getByRole("link", { name: `${state}; power unknown` }).locator("svg"));
    }
    await page.goto("/#/nodes?state=silent");
    assert.match(await rowsOf(page, "Nodes").innerText(), /silent[^]*unknown\s*$/);
  });

  scenario("a cluster without nodes says so, and shows no zeros for power", async (page) => {
    await amend(page, "/api/v1/nodes", () => ({ nodes: [] }));
    await amend(page, "/api/v1/overview", (now) => ({ ...now, gpu_power_kw: null, history: [] }));
    await page.goto("/");
    await see(page.getByText("No nodes yet"));
    await see(page.getByText("Nothing to draw"));
    await see(page.locator(".card").filter({ hasText: "GPU power" }).getByText("unknown"));
  });

  scenario("2 048 nodes are all drawn, and can all be selected", async (page) => {
    await amend(page, "/api/v1/nodes", ({ nodes: [model] }) => {
      assert.ok(model);
      const nodes = Array.from({ length: 2048 }, (_, i) => ({
        ...model,
        name: `n${1000 + i}`,
        rack: `r${i >> 2}`,
      }));
      return { nodes };
    });
    await page.goto("/");
    await see(page.locator("[data-node]").nth(2047));
    await page.goto("/#/nodes");
    await page.getByLabel("Select all that match").check();
    await see(page.getByText("n[1000-3047]"));
  });

  scenario("markup in a job's name stays text", async (page) => {
    const name = "<b>bold</b> & <img src=x>";
    await amend(page, "/api/v1/jobs", (answer) => ({
      ...answer,
      jobs: answer.jobs.slice(0, 1).map((job) => ({ ...job, name })),
    }));
    await page.goto("/#/jobs");
    await see(page.getByRole("cell", { name }));
  });

  scenario(
    "a page shows that it is loading, then the server's error, and can try again",
    async (page) => {
      await page.route("**/api/v1/planner", async (route) => {
        await see(page.getByText("Loading the planner"));
        await route.fulfill({ status: 500, json: { error: "the catalogue is unreadable" } });
      });
      await page.goto("/#/planner");
      await see(page.getByRole("alert").filter({ hasText: "the catalogue is unreadable" }));
      await page.unrouteAll();
      await button(page, "Try again").click();
      await see(page.getByText("No plan yet"));
    },
    /status of 500/,
  );

  scenario(
    "an unknown node, job or page is named as such",
    async (page) => {
      await page.goto("/#/nodes/nowhere");
      await see(page.getByRole("alert").filter({ hasText: "this node" }));
      await page.goto("/#/jobs/999999999");
      await see(page.getByText("The ledger has no such job"));
      await page.goto("/#/nothing");
      await see(page.getByText("There is no such page"));
    },
    /status of 404/,
  );

  scenario("a viewer is offered no writes", async (page) => {
    await amend(page, "/api/v1/session", (session) => ({ ...session, role: "viewer" as const }));
    for (const title of ["Groups", "Nodes"]) {
      await page.goto(`/#/${title.toLowerCase()}`);
      await see(rowsOf(page, title));
      assert.equal(
        await page.getByRole("button", { name: /Set profile|Edit|Delete|New/ }).count(),
        0,
      );
      assert.equal(await page.getByRole("checkbox").count(), 0);
    }
  });

  scenario("a user is offered only jobs, savings, waste, the planner and reports", async (page) => {
    await amend(page, "/api/v1/session", (session) => ({ ...session, role: "user" as const }));
    await page.goto("/");
    await see(heading(page, "Jobs"));
    const links = await page.getByRole("navigation").getByRole("link").allInnerTexts();
    assert.deepEqual(
      links.map((text) => text.trim()),
      ["Jobs", "Savings", "Waste", "Planner", "Reports"],
    );
    await page.goto("/#/audit");
    await see(page.getByText("Your role cannot open this page"));
  });
}
