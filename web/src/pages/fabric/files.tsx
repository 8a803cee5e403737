import type { FabricCheck } from "../../api/types";
import { duration, epoch, time } from "../../lib/format";
import { textColumn, timeColumn } from "../../ui/columns";
import { Table } from "../../ui/table";

type FabricFile = FabricCheck["files"][number];

const dumpKinds = ["ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "ibdiagnet"];

const ageOf = (file: FabricFile) => duration(Math.max(Date.now() / 1000 - epoch(file.written), 0));

/** The drawing and most findings are only as new as the dump. */
export function dumpWords({ files }: FabricCheck): string {
  const dump = files.find(({ kind }) => dumpKinds.includes(kind));
  if (!dump) return "No file is a dump, so the cabling is not checked.";
  return `The cabling is that of ${dump.name}, written ${time(dump.written)} UTC, ${ageOf(dump)} ago.`;
}

export function Files({ files }: Pick<FabricCheck, "files">) {
  return (
    <Table<FabricFile>
      label="Files"
      rows={files}
      keyOf={(file) => file.name}
      columns={[
        { ...textColumn("File", (file: FabricFile) => file.name), kind: "prose" },
        textColumn("Kind", (file) => file.kind),
        timeColumn("Written (UTC)", (file) => file.written),
        { title: "Age", kind: "figure", cell: ageOf },
      ]}
    />
  );
}
