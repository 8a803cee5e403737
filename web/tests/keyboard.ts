import assert from "node:assert/strict";

import type { Page } from "playwright-core";

import { button, eventually, hasFocus, heading, scenario, see } from "./harness";

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

export function keyboard(): void {
  scenario("keys lead to a group's preview, and Escape leads back", async (page) => {
    await page.goto("/#/audit");
    await see(heading(page, "Audit"));
    await press(page, "g", "g");
    const opener = page.getByRole("button", { name: /^Set profile/ }).first();
    await see(opener);
    await press(page, "/");
    await hasFocus(page.getByLabel("Search"));
    // Past the kind and each heading that sorts.
    const headings = await page.getByRole("columnheader").getByRole("button").count();
    await press(page, ...Array<string>(headings + 2).fill("Tab"));
    await hasFocus(page.getByRole("table").getByRole("link").first());
    await opener.focus();
    await press(page, "Enter");
    await hasFocus(page.getByRole("radio", { checked: true }));
    await press(page, "ArrowDown");
    await see(page.getByRole("heading", { name: /^Expected effect/ }));
    await press(page, "Escape");
    await hasFocus(opener);
  });

  scenario("arrow keys move through the heat map", async (page) => {
    await page.goto("/");
    const target = page.locator(".rack").nth(1).getByRole("link").nth(1);
    const name = await target.getAttribute("data-node");
    await button(page, "Default profile").focus();
    await press(page, "Tab", "ArrowRight", "ArrowDown");
    await hasFocus(target);
    await press(page, "Enter");
    await see(heading(page, name ?? ""));
  });

  scenario("the theme follows the system until a key changes it", async (page) => {
    const shows = (scheme: string) =>
      eventually(async () =>
        assert.equal(
          await page.evaluate(() => getComputedStyle(document.body).colorScheme),
          scheme,
        ),
      );
    await page.emulateMedia({ colorScheme: "dark" });
    await page.goto("/#/nodes");
    await shows("dark");
    await page.getByLabel("Search").pressSequentially("t");
    await shows("dark");
    await page.getByLabel("Search").blur();
    await press(page, "t", "?");
    await see(page.getByRole("dialog", { name: "Keys" }));
    await page.reload();
    await shows("light");
  });
}
