import assert from "node:assert/strict";
import { it } from "node:test";

import { change, duration, energy, mass, number, pue, share, watts } from "../src/lib/format";
import { compressHosts, expandHosts } from "../src/lib/host-list";
import { printable } from "../src/lib/printable";
import { stepsOf } from "../src/lib/steps";

export function units(): void {
  it("never shows an unknown figure as zero", () => {
    for (const format of [duration, energy, mass, number, pue, share, watts])
      assert.equal(format(null), "unknown");
    assert.equal(watts(0), "0 W");
    assert.equal(change(null, 5), "");
  });

  it("chooses the unit after rounding", () => {
    assert.deepEqual([999.4, 999.6, 5_600].map(watts), ["999 W", "1 kW", "5.6 kW"]);
    assert.deepEqual([0.0413, 833, 1070].map(mass), ["41.3 g", "833 kg", "1.07 t"]);
    assert.deepEqual([59.6, 3_599, 38_039].map(duration), ["1 min", "1 h 00 min", "10 h 34 min"]);
  });

  it("spells out the controls in a name, and leaves its letters", () => {
    assert.equal(printable("a\u202eb\u009b\u001b\u2028"), "a\\u202eb\\u009b\\x1b\\u2028");
    for (const text of ["münchen", "学習", "تدريب", "👩\u200d🔬", "two\n\tlines"])
      assert.equal(printable(text), text);
  });

  it("writes host lists that name the same nodes", () => {
    const names = ["dgx003", "dgx001", "dgx002", "dgx007", "login", "n9", "n10", "r1n01", "r1n02"];
    assert.equal(compressHosts(names), "dgx[001-003,007],login,n9,n10,r1n[01-02]");
    assert.deepEqual(expandHosts(compressHosts(names)).sort(), names.sort());
    assert.deepEqual(expandHosts("r[1-2]n[9-10]"), ["r1n9", "r1n10", "r2n9", "r2n10"]);
    assert.ok(expandHosts("n[1-999999999]").length < 100_000);
  });

  it("leaves a gap in a chart between periods that do not meet", () => {
    const steps = stepsOf([
      { start: "1970-01-01T00:00:00Z", end: "1970-01-01T00:00:10Z", power: 1 },
      { start: "1970-01-01T00:00:30Z", end: "1970-01-01T00:00:40Z", power: 2 },
    ]);
    assert.deepEqual(steps.times, [0, 10, 20, 30, 40]);
    assert.deepEqual(
      steps.values((period) => period.power),
      [1, 1, null, 2, 2],
    );
  });
}
