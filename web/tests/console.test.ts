import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import { api } from "./api";
import { budget } from "./budget";
import { changes } from "./changes";
import { endings } from "./endings";
import { fabric } from "./fabric";
import { demo, start, stop } from "./harness";
import { keyboard } from "./keyboard";
import { pages } from "./pages";
import { planner } from "./planner";
import { reports } from "./reports";
import { states } from "./states";
import { tableUnits } from "./table-units";
import { tables } from "./tables";
import { units } from "./units";
import { wording } from "./wording";
import { writes } from "./writes";

describe("figures and host lists", units);
describe("orders, sums and periods", tableUnits);
describe("the wording of errors", wording);

describe("the console of joulepod demo", () => {
  before(start);
  after(stop);

  describe("pages", pages);
  describe("tables", tables);
  describe("reports", reports);
  describe("planner", planner);
  describe("changes", changes);
  describe("writes", writes);
  describe("budget", budget);
  describe("fabric", fabric);
  describe("keyboard", keyboard);
  describe("states and roles", states);
  // After the other pages, as they end the browser's session.
  describe("endings", endings);
  // Last, as it closes periods and replaces the fabric's files.
  describe("the API", api);
  it("has run none of Slurm's commands", () => assert.equal(demo.slurmCalls(), ""));
});
