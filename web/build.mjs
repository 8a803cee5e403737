// Writes the four files that the server embeds: node build.mjs OUTDIR
import { copyFile, mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

if (process.argv.length !== 3) {
  process.stderr.write("usage: node build.mjs OUTDIR\n");
  process.exit(2);
}
const root = dirname(fileURLToPath(import.meta.url));
const outdir = resolve(process.argv[2]);

await mkdir(outdir, { recursive: true });
await build({
  absWorkingDir: root,
  entryPoints: { console: "src/main.tsx" },
  outdir,
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
  banner: { js: "/*! Includes Preact (MIT, Jason Miller) and uPlot (MIT, Leon Sorokin). */" },
});
for (const name of ["index.html", "icon.svg"]) {
  await copyFile(join(root, "static", name), join(outdir, name));
}
