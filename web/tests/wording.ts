import assert from "node:assert/strict";
import { it } from "node:test";

import { faultyField, inConsoleWords } from "../src/lib/wording";

const labels = { gpus_max: "Most GPUs", gpus: "Most GPUs", task: "Task", force: "Force it" };

const cases: [what: string, fromServer: string, shown: string][] = [
  [
    "keys become labels",
    'gpus_max: no layout fits; the nearest that works is gpus = 24; or task = "lora" fits',
    'Most GPUs: no layout fits; the nearest that works is “Most GPUs” set to 24; or “Task” set to "lora" fits',
  ],
  [
    "a flag becomes its control",
    'caps reach only 3 kW; if you mean that, give --force ("force": true in the API)',
    "caps reach only 3 kW; if you mean that, use “Force it”",
  ],
  [
    "a remedy by a flag that the form lacks is left out",
    "it has passed; give a later one, or --earliest to plan in the past",
    "it has passed; give a later one",
  ],
  ["so is a command", "there is no limit; see joulepod budget", "there is no limit"],
  ["so is a route", "there is no such route; see /api/v1/openapi.json", "there is no such route"],
  ["a page's filters are named", "--to must be after --from", "“To” must be after “From”"],
  [
    "what the user typed stays",
    'task: "gpus_max; --force = 1" is no task, and nor is a--b or my_task',
    'Task: "gpus_max; --force = 1" is no task, and nor is a--b or my_task',
  ],
];

export function wording(): void {
  for (const [what, fromServer, shown] of cases)
    it(what, () => assert.equal(inConsoleWords(fromServer, labels), shown));

  it("finds the field that a message is about", () => {
    assert.equal(faultyField("task: it is unknown", labels), "task");
    assert.equal(faultyField("constructor: it is unknown", labels), undefined);
  });
}
