// Calls every route of the demo, and holds each whole answer against openapi.json. No test waits
// for the simulated nodes, and none depends on which jobs happen to be running.
import assert from "node:assert/strict";
import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { it } from "node:test";

import { apiUrl } from "../src/api/client";
import { call, download, exchange, refused, succeeded } from "./calls";
import { demo } from "./harness";
import { checkExchange, operationNames } from "./openapi";

/** Only an agent can sign these, so here they are only refused. tests/server has their success. */
const agentOperations = ["post /api/v1/agent/session", "post /api/v1/agent/sync"];

export function api(): void {
  it("serves its pages and its health to anyone", async () => {
    const paths = ["/", "/console.js", "/console.css", "/icon.svg", "/healthz", "/metrics"];
    for (const path of [...paths, "/api/v1/openapi.json", "/api/v1/agent/nonce"])
      await exchange(200, "get", path, { headers: {} });
  });

  it("opens and ends a browser's session", async () => {
    const { path } = await call("post", apiUrl("/api/v1/logins"));
    const login = await exchange(303, "get", path, { headers: {} });
    const [Cookie = ""] = (login.headers.get("set-cookie") ?? "").split(";");
    const url = apiUrl("/api/v1/session");
    const { csrf_token } = await call("get", url, { headers: { Cookie } });
    await exchange(403, "delete", url, { headers: { Cookie } });
    await call("delete", url, { headers: { Cookie, "X-CSRF-Token": csrf_token } });
    await exchange(401, "get", url, { headers: { Cookie } });
  });

  it("refuses an agent that does not sign", async () => {
    const body = { node: "dgx001", nonce: "none" };
    await exchange(401, "post", "/api/v1/agent/session", { body, headers: {} });
    await exchange(401, "post", "/api/v1/agent/sync", { body: {}, headers: {} });
  });

  it("describes nodes that report, are silent or are only reserved", async () => {
    const { nodes } = await call("post", apiUrl("/api/v1/nodes/reserve"), {
      body: { nodes: "spare1", power_w: 9000 },
    });
    assert.ok(nodes.some((node) => node.reserved_w === 9000));
    const oneOfEachKind = new Map(
      nodes.map((node) => [[node.state, node.has_reported, node.profile].join(), node.name]),
    );
    for (const name of oneOfEachKind.values())
      await call("get", apiUrl("/api/v1/nodes/{name}", { name }));
    await call("get", apiUrl("/api/v1/overview", { span: "1h" }));
    await call("post", apiUrl("/api/v1/nodes/forget"), { body: { nodes: "spare1" } });
    await call("get", apiUrl("/api/v1/nodes"));
    await exchange(404, "get", "/api/v1/nodes/spare1");
    await exchange(400, "get", "/api/v1/overview?span=never");
  });

  it("says that no node of the demo sleeps", async () => {
    assert.deepEqual((await call("get", apiUrl("/api/v1/allowances"))).allowances, []);
    assert.equal((await call("get", apiUrl("/api/v1/sleep"))).mode, "off");
    assert.equal((await call("get", apiUrl("/api/v1/sleep/uncleared"))).nodes, "");
  });

  it("makes and removes a group", async () => {
    const url = apiUrl("/api/v1/groups/{name}", { name: "api-test" });
    await call("put", url, { body: { kind: "hosts", nodes: "dgx[001-002],misspelt" } });
    await call("get", apiUrl("/api/v1/groups"));
    await exchange(400, "put", url, { body: { hosts: "dgx001" } });
    await call("delete", url);
    await exchange(404, "delete", url);
  });

  it("previews, makes, follows and undoes a change", async () => {
    await call("get", apiUrl("/api/v1/profiles"));
    const url = apiUrl("/api/v1/changes");
    const body = { group: "rack-01", profile: "max-q-training", locked: true };
    const dryRun = await call("post", url, { body: { ...body, dry_run: true } });
    assert.ok(dryRun.preview);
    const { id } = await call("post", url, { body });
    assert.ok(id !== null);
    await call("get", apiUrl("/api/v1/changes/{id}", { id }));
    const undo = apiUrl("/api/v1/changes/{id}/undo", { id });
    const undone = await call("post", undo);
    assert.equal((await call("post", undo)).id, undone.id, "a repeated undo is one change");
    await call("post", url, { body: { nodes: "dgx[001-002]", profile: null } });
    await exchange(404, "get", "/api/v1/changes/999999");
  });

  it("previews, refuses, forces and removes a power limit", async () => {
    const url = apiUrl("/api/v1/budget/limits/{name}", { name: "api-test" });
    const body = { limit_w: 2000, group: "rack-01" };
    const { preview } = await call("put", url, { body: { ...body, dry_run: true } });
    assert.equal(preview?.reachable, false);
    await exchange(409, "put", url, { body });
    await call("put", url, { body: { ...body, force: true } });
    await call("get", apiUrl("/api/v1/budget"));
    await exchange(400, "put", url, { body: { ...body, average_s: 0, force: true } });
    await call("put", url, { body: { ...body, limit_w: 90_000, average_s: 60 } });
    await call("delete", url);
    await exchange(404, "delete", url);

    const { reports } = await call("get", apiUrl("/api/v1/budget/reports", { name: "api-test" }));
    const id = reports.find(({ limit }) => limit.force)?.id ?? "";
    const report = await call("get", apiUrl("/api/v1/budget/reports/{name}", { name: id }));
    assert.equal(report.finished, true);
    await exchange(404, "get", "/api/v1/budget/reports/no-such-limit");
  });

  it("lists jobs, and gives a receipt in each format", async () => {
    await call("get", apiUrl("/api/v1/jobs", { from: "1h", limit: 20 }));
    const { jobs } = await call("get", apiUrl("/api/v1/jobs", { from: "5d", to: "4d", limit: 20 }));
    const id = jobs.find(({ end }) => end !== null)?.job_id;
    assert.ok(id);
    const receipts = await call("get", apiUrl("/api/v1/jobs/{id}", { id }));
    assert.ok(receipts.jobs[0]?.power);
    for (const format of ["text", "csv", "hugging-face"])
      await download(apiUrl("/api/v1/jobs/{id}", { id, format }));
    await exchange(404, "get", "/api/v1/jobs/999999999");
    await exchange(400, "get", "/api/v1/jobs?limit=0");
  });

  it("reports on a period that is open, closed, reopened or empty", async () => {
    const threeDaysAgo = new Date(Date.now() - 3 * 86_400_000);
    const period = threeDaysAgo.toISOString().slice(0, 10);
    const filters = { period, nodes: "dgx[001-004]" };
    const report = (by: string) => call("get", apiUrl("/api/v1/report", { ...filters, by }));
    await report("group");
    const close = apiUrl("/api/v1/closures", { period, force: "true" });
    assert.ok((await call("post", close)).frozen);
    assert.equal((await call("post", close)).frozen, null);
    assert.equal((await report("account")).closures.length, 1);
    await call("delete", apiUrl("/api/v1/closures", { period, reason: "a test" }));
    assert.equal((await report("user")).reopenings.length, 1);
    await call("get", apiUrl("/api/v1/report", { period: "2020-01" }));
    for (const format of ["text", "csv", "html", "audit"])
      await download(apiUrl("/api/v1/report", { ...filters, format }));
    await exchange(400, "post", "/api/v1/closures");
  });

  it("adds up savings, as the report does", async () => {
    const savings = await call("get", apiUrl("/api/v1/savings", { from: "7d", by: "account" }));
    assert.ok(savings.total.it_energy_kwh > 0 && savings.slowed_jobs.length > 0);
    assert.deepEqual(savings.groups, savings.accounts);
    const { saving } = await call(
      "get",
      apiUrl("/api/v1/report", { from: savings.from, to: savings.to }),
    );
    assert.ok(Math.abs((saving?.it_energy_kwh ?? 0) / savings.total.it_energy_kwh - 1) < 0.05);
    assert.equal(
      (await call("get", apiUrl("/api/v1/savings", { period: "2020-01" }))).total.evidence,
      "unknown",
    );
    for (const format of ["text", "csv", "html"])
      await download(apiUrl("/api/v1/savings", { from: "1d", format }));
    await exchange(400, "get", "/api/v1/savings?by=node");
  });

  it("ranks waste over a period and right now, and sorts jobs by it", async () => {
    const week = await call("get", apiUrl("/api/v1/waste", { from: "7d", sort: "carbon" }));
    const carbon = week.jobs.map((job) => job.carbon_kg ?? 0);
    assert.deepEqual(
      carbon,
      [...carbon].sort((a, b) => b - a),
    );
    assert.ok(week.failed_jobs?.jobs);
    const now = await call("get", apiUrl("/api/v1/waste", { now: "true" }));
    assert.ok(now.total.wasted_gpus && now.stragglers.length > 0);
    assert.equal(
      (await call("get", apiUrl("/api/v1/waste", { period: "2020-01" }))).total.gpu_hours,
      null,
    );
    for (const format of ["text", "csv", "html"])
      await download(apiUrl("/api/v1/waste", { from: "1d", format }));
    await exchange(400, "get", "/api/v1/waste?now=true&from=1d");
    const { jobs } = await call("get", apiUrl("/api/v1/jobs", { sort: "waste", limit: 1 }));
    assert.ok(jobs[0]?.advice);
  });

  it("plans a job", async () => {
    await call("get", apiUrl("/api/v1/planner"));
    const url = apiUrl("/api/v1/plan");
    const model = { model: "llama3-8b", seq_len: 8192, global_batch: 128, tokens: "1B" };
    const body = { ...model, precision: "bf16", gpus_min: 8, gpus_max: 16 } as const;
    await call("post", url, { body });
    await call("post", url, { body: { ...body, deadline: "2d", objective: "energy" } });
    await exchange(400, "post", url, { body: { ...body, tokens: "plenty" } });
    const served = { model: "llama3-8b", input_len: 900, output_len: 100 };
    await call("post", url, { body: { ...served, requests: "1M", deadline: "2d" } });
    await call("post", url, { body: { ...served, demand: [5, 20], per_token: "50ms" } });
  });

  it("checks a fabric from a dump, from no file, and from a benchmark alone", async () => {
    const url = apiUrl("/api/v1/fabric");
    const { folder, check } = await call("get", url);
    assert.ok(check?.findings.length);
    for (const name of await readdir(folder)) await rm(join(folder, name));
    assert.equal((await call("get", url)).check, null);
    const latencies = "# OSU MPI Latency Test v7.3\n# Size Latency (us)\n1 1.52\n8 1.55\n";
    await writeFile(join(folder, "osu_latency.txt"), latencies);
    assert.equal((await call("get", url)).check?.benchmarks.length, 1);
  });

  it("has all of the above in its audit log", async () => {
    const { entries } = await call("get", apiUrl("/api/v1/audit", { limit: 1000 }));
    const actions = new Set(entries.map(({ action }) => action));
    for (const action of ["undo profile", "set limit", "reserve nodes", "reopen period"] as const)
      assert.ok(actions.has(action), action);
  });

  it("was called on every route of the document", () => {
    const wasCalled = (name: string) =>
      agentOperations.includes(name) ? refused.has(name) : succeeded.has(name);
    assert.deepEqual(
      operationNames.filter((name) => !wasCalled(name)),
      [],
    );
  });

  it("would be caught with a key too many or too few, or a wrong value", async () => {
    const url = apiUrl("/api/v1/overview", { span: "1h" });
    const overview = await call("get", url);
    const checkWith = (changes: object) => () =>
      checkExchange({
        method: "get",
        url: demo.origin + url,
        status: 200,
        contentType: "application/json",
        answer: JSON.stringify({ ...overview, ...changes }),
      });
    assert.throws(checkWith({ surprise: 1 }), /unevaluated.*surprise/);
    assert.throws(checkWith({ nodes: { ...overview.nodes, lost: 1 } }), /\/nodes .*lost/);
    assert.throws(checkWith({ pue: undefined }), /required property 'pue'/);
    assert.throws(checkWith({ gpus: null }), /\/gpus must be integer/);
    assert.throws(checkWith({ basis: "guessed" }), /\/basis .*allowed values/);
  });
}
