import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Demo {
  loginLink: string;
  origin: string;
  stop: () => Promise<void>;
}

const startLimitMs = 60_000;

/** Starts `joulepod demo` on a free port of loopback. */
export async function startDemo(): Promise<Demo> {
  const binary = process.env.JOULEPOD_BINARY;
  if (!binary) throw new Error("set JOULEPOD_BINARY to the path of a built joulepod");
  const child = spawn(binary, ["demo", "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  process.on("exit", () => child.kill());
  let log = "";
  child.stderr.on("data", (chunk) => (log += String(chunk)));

  const loginLink = await new Promise<string>((resolve, reject) => {
    const fail = (why: string) => reject(new Error(`${binary} demo ${why}\n${log}`));
    createInterface(child.stdout).on("line", (line) => {
      const link = /http:\/\/127\.0\.0\.1:\d+\/login\?code=\S+/.exec(line);
      if (link) resolve(link[0]);
    });
    child.on("error", (error) => fail(`did not start: ${error.message}`));
    child.on("close", () => fail("ended without a login link"));
    setTimeout(() => fail("printed no login link in time"), startLimitMs).unref();
  }).catch((error: unknown) => {
    child.kill();
    throw error;
  });

  const stop = async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill();
    await once(child, "exit");
  };
  return { loginLink, origin: new URL(loginLink).origin, stop };
}
