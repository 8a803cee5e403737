import assert from "node:assert/strict";
import { it } from "node:test";

import { energy, sumOf } from "../src/lib/format";
import { splitAtJobIds } from "../src/lib/job-ids";
import { sortedBy } from "../src/lib/order";
import { periodQuery, periodWords, shownPeriodQuery, weekOf } from "../src/lib/periods";

export function tableUnits(): void {
  it("sorts unknown values last both ways, and names by their numbers", () => {
    const sorted = (values: (string | number | null)[], ascending: boolean) =>
      sortedBy(values, (value) => value, ascending);
    assert.deepEqual(sorted([2, null, 10, -1], true), [-1, 2, 10, null]);
    assert.deepEqual(sorted([2, null, 10, -1], false), [10, 2, -1, null]);
    assert.deepEqual(sorted(["dgx10", "dgx9"], true), ["dgx9", "dgx10"]);
  });

  it("never adds an unknown figure as 0", () => {
    assert.equal(sumOf([900, 600], energy), "1.5 MWh");
    assert.equal(sumOf([900, null], energy), "900 kWh, 1 unknown");
    assert.equal(sumOf([null], energy), "unknown");
  });

  it("finds jobs' ids in sentences, and no other numbers", () => {
    const idsIn = (text: string) => splitAtJobIds(text).filter((_, index) => index % 2 === 1);
    assert.deepEqual(idsIn("Job 41_3 waits for job 7+1, and job 9."), ["41_3", "7+1", "9"]);
    assert.deepEqual(idsIn("Job research.train_job-3f2a9c1b: hung"), ["research.train_job-3f2a9c1b"]);
    assert.deepEqual(idsIn("It slows a job 3.5%, a job 12% and 4 jobs 2 times"), []);
  });

  it("numbers weeks as ISO 8601 does, and includes a range's last day", () => {
    const weeks = ["2027-01-01", "2027-01-03T23:59Z", "2027-01-04", "2024-12-30"];
    assert.deepEqual(
      weeks.map((day) => weekOf(new Date(day))),
      ["2026-W53", "2026-W53", "2027-W01", "2025-W01"],
    );
    assert.deepEqual(periodQuery("2026-W53"), { from: "2026-12-28", to: "2027-01-04" });
    assert.deepEqual(periodQuery("2024-02-28..2024-02-29"), { from: "2024-02-28", to: "2024-03-01" });
    assert.deepEqual(periodQuery("2024-13-01..2024-13-02"), { period: "2024-13-01..2024-13-02" });
  });

  it("pins only a rolling period, and words one in the site's zone", () => {
    const july = { from: "2026-06-30T22:00:00Z", to: "2026-07-31T22:00:00Z" };
    assert.deepEqual(shownPeriodQuery("30d", july), july);
    assert.deepEqual(shownPeriodQuery("2026-07", july), { period: "2026-07" });
    assert.equal(periodWords(july, "Europe/Berlin"), "2026-07-01 00:00 to 2026-08-01 00:00 Europe/Berlin");
    assert.equal(periodWords(july, "No/Such"), "2026-06-30 22:00 to 2026-07-31 22:00 UTC");
  });
}
