import { useState } from "preact/hooks";

import { ApiError, apiUrl, ignoreNotFound, sendIfStill } from "../../api/client";
import type { Group } from "../../api/types";
import { count } from "../../lib/format";
import { inConsoleWords } from "../../lib/wording";
import { Select, TextField } from "../../ui/controls";
import { Checkbox, FormDialog } from "../../ui/forms";
import { groupKinds } from "./kinds";

interface GroupDialogProps {
  /** The group to edit; without one, a group is made. */
  group?: Group;
  nodes?: string;
  onClose: () => void;
  onSaved: (warnings?: string[]) => void;
}

const labels = { name: "Name", kind: "Kind", nodes: "Nodes", force: "Force it" };

export function GroupDialog({ group, nodes: given = "", onClose, onSaved }: GroupDialogProps) {
  const [name, setName] = useState(group?.name ?? "");
  const [kind, setKind] = useState(group?.kind ?? "hosts");
  const [nodes, setNodes] = useState(group?.follows_slurm ? "" : (group?.nodes ?? given));
  // The nodes that the server has refused unless they are forced.
  const [refused, setRefused] = useState<string>();
  const [forced, setForced] = useState(false);
  const needsForce = refused === nodes;

  const save = async () => {
    const trimmedName = name.trim();
    const request = { kind, nodes: nodes.trim(), force: needsForce && forced };
    try {
      const url = apiUrl("/api/v1/groups/{name}", { name: trimmedName });
      const saved = await sendIfStill(group)("put", url, request);
      onSaved(
        saved.warnings.map((warning) => `In group ${trimmedName}, ${inConsoleWords(warning)}.`),
      );
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) setRefused(nodes);
      setForced(false);
      throw error;
    }
  };
  return (
    <FormDialog
      title={group ? `Edit group ${group.name}` : "New group"}
      verb="Save"
      fields={labels}
      onSubmit={save}
      onClose={onClose}
    >
      {!group && <TextField label={labels.name} value={name} onInput={setName} required />}
      <Select label={labels.kind} value={kind} options={groupKinds} onChange={setKind} />
      <TextField
        label={labels.nodes}
        placeholder="dgx[001-004,009]"
        value={nodes}
        onInput={setNodes}
        required={kind !== "partition"}
      />
      {kind === "partition" && (
        <p class="soft">Leave the nodes empty to follow the Slurm partition of this name.</p>
      )}
      {group?.profile && (
        <p class="soft">
          This group sets {group.profile}, so nodes that join or leave it can change profile at
          once.
        </p>
      )}
      {needsForce && (
        <Checkbox checked={forced} onChange={setForced}>
          {labels.force}: every GPU of the group drops to its lowest cap
        </Checkbox>
      )}
    </FormDialog>
  );
}

export function DeleteDialog({ group, onClose, onSaved }: GroupDialogProps & { group: Group }) {
  const remove = async () => {
    const url = apiUrl("/api/v1/groups/{name}", { name: group.name });
    await sendIfStill(group)("delete", url).catch(ignoreNotFound);
    onSaved();
  };
  return (
    <FormDialog
      title={`Delete group ${group.name}?`}
      verb="Delete"
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        It holds {count(group.node_count, "node")}
        {group.profile
          ? `, which will no longer take ${group.profile} from it.`
          : ", and sets no profile."}
      </p>
    </FormDialog>
  );
}
