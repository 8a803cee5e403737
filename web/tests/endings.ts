import assert from "node:assert/strict";

import { button, demo, heading, scenario, see } from "./harness";

export function endings(): void {
  scenario(
    "a server that stops answering is shown plainly, until it is back",
    async (page) => {
      await page.goto("/");
      await see(page.locator("[data-node]"));
      await page.route("**/api/**", (route) => route.abort("connectionrefused"));
      await see(page.getByRole("alert").filter({ hasText: "The server is not answering" }));
      await see(page.getByText("Offline"));
      const figures = page.locator("main > .stack");
      assert.match(await figures.evaluate((each) => getComputedStyle(each).filter), /grayscale/);
      await page.unrouteAll();
      await see(page.getByText("Live", { exact: true }));
      assert.equal(await page.getByRole("alert").count(), 0);
    },
    /ERR_CONNECTION_REFUSED/,
  );

  scenario(
    "signing out ends the session, and the used link opens no other",
    async (page) => {
      await page.goto("/");
      await button(page, "Sign out").click();
      await see(heading(page, "You are signed out"));
      await see(page.getByText("joulepod login"));
      await see(page.getByText("Simulated cluster"));
      assert.equal((await page.request.get("/api/v1/nodes")).status(), 401);
      await page.goto(demo.loginLink);
      await see(page.getByRole("alert").filter({ hasText: "has been used" }));
    },
    /status of 401/,
  );
}
