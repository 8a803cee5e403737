import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const commands = "sacct sacctmgr sbatch scancel scontrol sinfo slurmctld slurmd squeue srun";

/** Makes a folder of Slurm's commands, each of which only records that it was run. */
export function slurmStandIns() {
  const folder = mkdtempSync(join(tmpdir(), "slurm-stand-ins-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const log = join(folder, "calls");
  writeFileSync(log, "");
  const script = '#!/bin/sh\necho "${0##*/} $*" >> "${0%/*}/calls"\nexit 1\n';
  for (const name of commands.split(" "))
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  return { folder, calls: () => readFileSync(log, "utf8") };
}
