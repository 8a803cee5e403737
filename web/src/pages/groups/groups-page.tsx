import { useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { Group } from "../../api/types";
import { liveMs, useMayWrite, useRemote } from "../../api/hooks";
import { byName, number } from "../../lib/format";
import { href, type Route, setQuery } from "../../lib/route";
import { figureColumn, textColumn } from "../../ui/columns";
import { Concerns } from "../../ui/concerns";
import { Select, TextField } from "../../ui/controls";
import { PageHead } from "../../ui/layout";
import { ProfileName, StateBadges, WarningBadge } from "../../ui/node-state";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/table";
import { ApplyDialog } from "../changes/apply-dialog";
import { Overrides } from "../changes/overrides";
import { groupTarget } from "../changes/target";
import { DeleteDialog, GroupDialog } from "./group-dialog";
import { groupKinds } from "./kinds";

type Task = { verb: "Set profile" | "Edit" | "Delete"; group: Group } | { verb: "New" };

function GroupStates({ states, overridden }: Group) {
  return (
    <span class="badges">
      <StateBadges counts={{ ...states, applied: states.applied - overridden }} />
      {overridden > 0 && <WarningBadge>{`${number(overridden)} overridden`}</WarningBadge>}
    </span>
  );
}

function GroupTable({ groups, onTask }: { groups: Group[]; onTask: (task: Task) => void }) {
  const mayWrite = useMayWrite();
  const buttons = (group: Group) =>
    (["Set profile", "Edit", "Delete"] as const).map((verb) => (
      <button
        key={verb}
        class={verb === "Set profile" ? "compact" : "compact quiet"}
        aria-label={`${verb}: ${group.name}`}
        onClick={() => onTask({ verb, group })}
      >
        {verb}
      </button>
    ));
  return (
    <Table<Group>
      label="Groups"
      rows={groups}
      keyOf={(group) => group.name}
      columns={[
        {
          title: "Group",
          value: (group) => group.name,
          cell: ({ name }) => <a href={href("nodes", "", { group: name })}>{name}</a>,
        },
        textColumn("Kind", (group) => group.kind),
        { title: "Nodes", kind: "prose", cell: (group) => group.nodes },
        figureColumn("Count", (group) => group.node_count, number),
        {
          title: "Profile",
          kind: "prose",
          value: (group) => group.profile,
          cell: (group) => (
            <>
              <ProfileName {...group} />
              <Overrides items={group.overrides} />
            </>
          ),
        },
        { title: "States", kind: "prose", cell: (group) => <GroupStates {...group} /> },
        mayWrite && { title: "Actions", kind: "figure", cell: buttons },
      ]}
    />
  );
}

export function GroupsPage({ query }: Pick<Route, "query">) {
  const { search = "", kind = "" } = query;
  const remote = useRemote(apiUrl("/api/v1/groups"), liveMs);
  const mayWrite = useMayWrite();
  const [task, setTask] = useState<Task>();
  const [warnings, setWarnings] = useState<string[]>([]);
  const part = search.trim().toLowerCase();
  const matching = (remote.data?.groups ?? [])
    .filter((group) => !kind || group.kind === kind)
    .filter((group) =>
      [group.name, group.nodes, group.profile].some((text) => text?.toLowerCase().includes(part)),
    )
    .sort(
      (a, b) => groupKinds.indexOf(a.kind) - groupKinds.indexOf(b.kind) || byName(a.name, b.name),
    );
  const onSaved = (newWarnings: string[] = []) => {
    setWarnings(newWarnings);
    remote.reload();
  };
  const callbacks = { onClose: () => setTask(undefined), onSaved };

  return (
    <>
      <PageHead
        title="Groups"
        lead="A group's profile is the default of its nodes. Jobs cannot override a locked one."
      >
        {mayWrite && (
          <button class="primary" onClick={() => setTask({ verb: "New" })}>
            New group
          </button>
        )}
      </PageHead>
      <Concerns items={warnings.map((message) => ({ severity: "warning", message }))} />
      <div class="filters">
        <TextField
          type="search"
          label="Search"
          placeholder="Name or profile"
          value={search}
          onInput={(next) => setQuery({ search: next })}
        />
        <Select
          label="Kind"
          value={kind}
          options={[["", "Any"], ...groupKinds]}
          onChange={(next) => setQuery({ kind: next })}
        />
      </div>
      <Loaded from={remote} what="the groups">
        {({ groups }) => (
          <div class="panel">
            {groups.length === 0 ? (
              <Empty title="No groups yet">
                A group is a host list, a partition or a rack whose nodes share a profile.
              </Empty>
            ) : matching.length === 0 ? (
              <Empty title="No group matches" />
            ) : (
              <GroupTable groups={matching} onTask={setTask} />
            )}
          </div>
        )}
      </Loaded>
      {task?.verb === "Set profile" && (
        <ApplyDialog
          target={groupTarget(task.group)}
          onClose={callbacks.onClose}
          onApplied={remote.reload}
        />
      )}
      {task?.verb === "New" && <GroupDialog {...callbacks} />}
      {task?.verb === "Edit" && <GroupDialog group={task.group} {...callbacks} />}
      {task?.verb === "Delete" && <DeleteDialog group={task.group} {...callbacks} />}
    </>
  );
}
