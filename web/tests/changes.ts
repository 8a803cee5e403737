import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import { expandHosts } from "../src/lib/host-list";
import { api, button, eventually, rowsOf, scenario, see } from "./harness";

const groups = async () => (await api("/api/v1/groups")).groups;

/** A healthy rack that follows no profile, so that only the test's change applies to it. */
async function plainRack(): Promise<{ name: string; nodes: string[] }> {
  const { nodes } = await api("/api/v1/nodes");
  const plain = new Set(
    nodes
      .filter((node) => node.state === "applied" && node.profile === null)
      .map((node) => node.name),
  );
  const rack = (await groups()).find(
    (group) => group.kind === "rack" && expandHosts(group.nodes).every((name) => plain.has(name)),
  );
  assert.ok(rack, "the demo has no healthy rack without a profile");
  return { name: rack.name, nodes: expandHosts(rack.nodes) };
}

async function gpusOf(nodes: string[]) {
  const details = await Promise.all(nodes.map((name) => api("/api/v1/nodes/{name}", { name })));
  const gpus = details.flatMap((node) => node.gpu_status);
  assert.ok(gpus.length > 0);
  return gpus;
}

async function landed(page: Page, verb: "Change" | "Undo", nodes: number): Promise<void> {
  const tracker = page
    .getByRole("region", { name: "Latest change" })
    .filter({ hasText: `${verb}:` });
  // A node all of whose GPUs have a job's own profile counts as overridden.
  await eventually(async () => {
    const text = await tracker.innerText();
    const counted = (pattern: RegExp) => Number(pattern.exec(text)?.[1] ?? 0);
    assert.equal(counted(/(\d+) of \d+ nodes? applied/) + counted(/(\d+) overridden/), nodes);
  });
}

export function changes(): void {
  scenario(
    "a group's profile is previewed, reaches its GPUs, is audited and is undone",
    async (page) => {
      const rack = await plainRack();
      await page.goto("/#/groups");
      await button(page, `Set profile: ${rack.name}`).click();
      await page.getByRole("radio", { name: /^max-q-training/ }).check();
      // Locked, so that the jobs that come and go cannot choose otherwise.
      await page.getByLabel(/^Lock it/).check();
      await see(page.getByRole("dialog").getByText(`${rack.nodes.length} nodes`));
      assert.equal(
        (await groups()).find(({ name }) => name === rack.name)?.profile,
        null,
        "a preview changes nothing",
      );

      await button(page, "Apply").click();
      await landed(page, "Change", rack.nodes.length);
      const capped = await gpusOf(rack.nodes);
      for (const gpu of capped) {
        assert.deepEqual([gpu.profile, gpu.locked], ["max-q-training", true]);
        assert.ok(
          gpu.applied.power_limit_w &&
            gpu.applied.power_limit_w < (gpu.baseline.power_limit_w ?? 0),
        );
        assert.equal(gpu.enforced_power_limit_w, gpu.applied.power_limit_w);
      }

      await page.goto(`/#/nodes/${rack.nodes[0] ?? ""}`);
      await see(
        rowsOf(page, "GPUs").filter({ hasText: `${capped[0]?.applied.power_limit_w ?? ""} W` }),
      );
      await page.goto("/#/audit");
      await see(
        rowsOf(page, "Audit log")
          .first()
          .filter({ hasText: rack.name })
          .filter({ hasText: "max-q-training" }),
      );

      await button(page, "Undo").click();
      await landed(page, "Undo", rack.nodes.length);
      assert.equal((await groups()).find(({ name }) => name === rack.name)?.profile, null);
      for (const gpu of await gpusOf(rack.nodes)) {
        assert.equal(gpu.locked, false);
        // A job may have asked for a profile of its own.
        if (gpu.jobs.length === 0 || gpu.profile === "default") {
          assert.equal(gpu.applied.power_limit_w, gpu.baseline.power_limit_w);
        }
      }
    },
  );

  scenario("selected nodes take a profile, and the others do not", async (page) => {
    const [first = "", second = "", other = ""] = (await plainRack()).nodes;
    const profileOf = async (name: string) => (await api("/api/v1/nodes/{name}", { name })).profile;
    const profiles = () => Promise.all([first, second, other].map(profileOf));
    await page.goto(`/#/nodes?search=${first},${second}`);
    await page.getByLabel("Select all that match").check();
    await button(page, "Set profile").click();
    await page.getByRole("radio", { name: /^max-q-inference/ }).check();
    await button(page, "Apply").click();
    await landed(page, "Change", 2);
    assert.deepEqual(await profiles(), ["max-q-inference", "max-q-inference", null]);
    await button(page, "Undo").click();
    await landed(page, "Undo", 2);
    assert.deepEqual(await profiles(), [null, null, null]);
  });

  scenario(
    "a group is made, edited and deleted, and a bad one is refused",
    async (page) => {
      const rack = await plainRack();
      const dialog = page.getByRole("dialog");
      const size = async () => (await groups()).find(({ name }) => name === "trial")?.node_count;
      const save = async (fields: Record<string, string>) => {
        for (const [label, value] of Object.entries(fields))
          await dialog.getByLabel(label).fill(value);
        await button(dialog, "Save").click();
      };
      await page.goto("/#/groups");
      await button(page, "New group").click();
      await save({ Name: rack.name, Nodes: "dgx001" });
      await see(dialog.getByRole("alert").filter({ hasText: "already" }));
      await Promise.all([
        page.waitForResponse((response) => response.status() === 400),
        save({ Name: "trial", Nodes: "dgx[001-" }),
      ]);
      await see(dialog.getByRole("alert"));
      await save({ Nodes: rack.nodes.join() });
      await button(page, "Edit: trial").click();
      assert.equal(await size(), rack.nodes.length);
      await save({ Nodes: rack.nodes[0] ?? "" });
      await eventually(async () => assert.equal(await size(), 1));
      await button(page, "Delete: trial").click();
      await button(dialog, "Delete").click();
      await button(page, "Delete: trial").waitFor({ state: "detached" });
      assert.equal(await size(), undefined);
    },
    /status of 4(00|12)/,
  );
}
