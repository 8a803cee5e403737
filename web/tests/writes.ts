// What the console says of a write is what the write did.
import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import { apiUrl } from "../src/api/client";
import type { Schema } from "../src/api/types";
import { call } from "./calls";
import { api, button, rowsOf, scenario, see } from "./harness";

const setProfile = (body: Schema<"ChangeRequest">) =>
  call("post", apiUrl("/api/v1/changes"), { body });
const bar = (page: Page) => page.getByRole("region", { name: "Latest change" });
const alertWith = (page: Page, hasText: string | RegExp) =>
  page.getByRole("alert").filter({ hasText });

export function writes(): void {
  scenario(
    "a profile under a lock is overridden, and the dialog starts from the lock",
    async (page) => {
      const nodes = "dgx[009-012]";
      await setProfile({ nodes, profile: "max-p-training", locked: true });
      const cause = `Overridden by max-p-training, locked on the node: 32 GPUs of ${nodes}`;
      const dialog = page.getByRole("dialog");
      await page.goto("/#/groups?search=rack-03");
      await button(page, "Set profile: rack-03").click();
      await page.getByRole("radio", { name: /^max-q-training/ }).check();
      await see(dialog.getByText(cause));
      await button(page, "Apply").click();
      await see(bar(page).getByText("4 overridden"));
      await see(bar(page).getByText("0 of 4 nodes applied"));
      await see(bar(page).getByText(cause));
      await see(rowsOf(page, "Groups").getByText(cause));
      await see(rowsOf(page, "Groups").getByText("4 overridden"));
      assert.equal(await rowsOf(page, "Groups").getByText("4 applied").count(), 0);

      await page.goto("/#/nodes/dgx009");
      await button(page, "Set profile").click();
      assert.ok(await page.getByRole("radio", { name: /^max-p-training/ }).isChecked());
      assert.ok(await page.getByLabel(/^Lock it/).isChecked());
      await page.getByLabel(/^Lock it/).uncheck();
      await see(dialog.getByText("This removes the lock of dgx009."));
      await setProfile({ nodes, profile: null });
      await setProfile({ group: "rack-03", profile: null });
    },
  );

  scenario(
    "Undo undoes a change that was applied again after its reply was lost",
    async (page) => {
      await page.goto("/#/groups?search=rack-04");
      await button(page, "Set profile: rack-04").click();
      await page.getByRole("radio", { name: /^max-q-training/ }).check();
      await see(page.getByText("Reaches"));
      await page.route("**/api/v1/changes", (route) => route.fetch().then(() => route.abort()), {
        times: 1,
      });
      await button(page, "Apply").click();
      await see(alertWith(page, "not answering"));
      await button(page, "Apply").click();
      await button(page, "Undo").click();
      await see(bar(page).getByText("Undo:"));
      const { groups } = await api("/api/v1/groups");
      assert.equal(groups.find(({ name }) => name === "rack-04")?.profile, null);

      await page.goto("/#/audit");
      await page.getByLabel("Search").fill("RACK-04 max-q");
      await rowsOf(page, "Audit log").nth(2).waitFor({ state: "detached" });
      await see(rowsOf(page, "Audit log").nth(1));
      assert.deepEqual(await rowsOf(page, "Audit log").locator(".prose").allInnerTexts(), [
        "demo undid max-q-training on group rack-04, and went back to no profile.",
        "demo set max-q-training on group rack-04, in place of no profile.",
      ]);
    },
    /ERR_FAILED/,
  );

  scenario(
    "a limit shows what is known of its draw, and an edit does not overwrite another's",
    async (page) => {
      const url = apiUrl("/api/v1/budget/limits/{name}", { name: "shared" });
      await call("put", url, { body: { limit_w: 900_000, shadow: true } });
      await page.goto("/#/budget");
      const row = rowsOf(page, "Limits").filter({ hasText: "shared" });
      await see(row.getByText(/\d [kM]W, 1 node unknown/));
      await button(page, "Edit: shared").click();
      await page.getByLabel("Limit in kW").fill("0");
      await see(alertWith(page, /^Limit in kW: it must be/));
      await call("put", url, { body: { limit_w: 800_000, shadow: true } });
      await page.getByLabel("Limit in kW").fill("950");
      await see(alertWith(page, "has been changed meanwhile"));
      assert.ok(await button(page, "Save").isDisabled());
      await button(page, "Start from the present 800 kW").click();
      await see(page.getByText("Expected effect"));
      assert.equal(await page.getByLabel("Limit in kW").inputValue(), "800");
      await call("delete", url);
    },
    /status of 4(00|12)/,
  );

  scenario("a warning of the BMC leads to its cause", async (page) => {
    await page.goto("/");
    await page.getByRole("listitem").filter({ hasText: "The BMC" }).getByRole("link").click();
    const condition = page.getByRole("region", { name: "Condition" });
    await see(condition);
    assert.match(await condition.innerText(), /^(warning:\s*)?The BMC .* holds GPU 5 at 500 W/);
    assert.equal(await condition.locator(".badge.applied").count(), 0);
  });

  scenario(
    "errors name the form's own fields",
    async (page) => {
      await page.goto("/#/groups");
      await button(page, "New group").click();
      await page.getByRole("dialog").getByLabel("Name").fill("batch");
      await page.getByRole("dialog").getByLabel("Kind").selectOption("partition");
      await button(page, "Save").click();
      await see(alertWith(page, /^Nodes: the demo has no Slurm/));

      await page.goto("/#/planner");
      await page.getByLabel("Fewest GPUs").fill("9");
      await page.getByLabel("Most GPUs").fill("9");
      await button(page, "Plan").click();
      await see(alertWith(page, /^Most GPUs: .* is “Most GPUs” set to \d+$/));
    },
    /status of 400/,
  );
}
