import { after, before, describe } from "node:test";

import { api } from "./api";
import { budget } from "./budget";
import { changes } from "./changes";
import { endings } from "./endings";
import { fabric } from "./fabric";
import { start, stop } from "./harness";
import { keyboard } from "./keyboard";
import { pages } from "./pages";
import { planner } from "./planner";
import { reports } from "./reports";
import { states } from "./states";
import { tableUnits } from "./table-units";
import { tables } from "./tables";
import { units } from "./units";

describe("figures and host lists", units);
describe("orders, sums and periods", tableUnits);

describe("the console of joulepod demo", () => {
  before(start);
  after(stop);

  describe("pages", pages);
  describe("tables", tables);
  describe("reports", reports);
  describe("planner", planner);
  describe("changes", changes);
  describe("budget", budget);
  describe("fabric", fabric);
  describe("keyboard", keyboard);
  describe("states and roles", states);
  // After the other pages, as they end the browser's session.
  describe("endings", endings);
  // Last, as it closes periods and replaces the fabric's files.
  describe("the API", api);
});
