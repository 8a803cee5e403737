import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { delimiter } from "node:path";
import { createInterface } from "node:readline";

import { slurmStandIns } from "./slurm-stand-ins";

export interface Demo {
  loginLink: string;
  origin: string;
  /** An administrator's. */
  token: string;
  /** Each of Slurm's commands that it has run, on a line of its own. */
  slurmCalls: () => string;
  stop: () => Promise<void>;
}

const startTimeoutMs = 60_000;

/** Starts `joulepod demo` on a free port of loopback. */
export async function startDemo(): Promise<Demo> {
  const binary = process.env.JOULEPOD_BINARY;
  if (!binary) throw new Error("set JOULEPOD_BINARY to the path of a built joulepod");
  const slurm = slurmStandIns();
  const child = spawn(binary, ["demo", "--listen", "127.0.0.1:0", "--json"], {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, PATH: slurm.folder + delimiter + (process.env.PATH ?? "") },
  });
  process.on("exit", () => child.kill());
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += String(chunk);
  });

  const line = await new Promise<string>((resolve, reject) => {
    const fail = (why: string) => reject(new Error(`${binary} demo ${why}\n${log}`));
    createInterface(child.stdout).once("line", resolve);
    child.on("error", (error) => fail(`did not start: ${error.message}`));
    child.on("close", () => fail("ended without a login link"));
    setTimeout(() => fail("printed no login link in time"), startTimeoutMs).unref();
  }).catch((error: unknown) => {
    child.kill();
    throw error;
  });
  const access = JSON.parse(line) as { url: string; login_url: string; token_file: string };
  const token = (await readFile(access.token_file, "utf8")).trim();

  const stop = async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill();
    await once(child, "exit");
  };
  return { loginLink: access.login_url, origin: access.url, token, slurmCalls: slurm.calls, stop };
}
