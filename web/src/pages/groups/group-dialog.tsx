import { useState } from "preact/hooks";

import { ApiError, apiUrl, get, send } from "../../api/client";
import { type Group, groupKinds } from "../../api/cluster";
import { count } from "../../lib/format";
import { Select, TextField } from "../../ui/controls";
import { Checkbox, FormDialog } from "../../ui/forms";

interface GroupDialogProps {
  /** The group to edit; without one, a group is made. */
  group?: Group;
  nodes?: string;
  onClose: () => void;
  onSaved: (warnings?: string[]) => void;
}

export function GroupDialog({ group, nodes: given = "", onClose, onSaved }: GroupDialogProps) {
  const [name, setName] = useState(group?.name ?? "");
  const [kind, setKind] = useState<string>(group?.kind ?? "hosts");
  const [nodes, setNodes] = useState(group?.follows_slurm ? "" : (group?.nodes ?? given));
  // The nodes that the server has refused unless they are forced.
  const [refused, setRefused] = useState<string>();
  const [forced, setForced] = useState(false);
  const needsForce = refused === nodes;

  const save = async () => {
    const named = name.trim();
    // PUT replaces, and the nodes of a replaced group would take its profile unseen.
    if (
      !group &&
      (await get<{ groups: Group[] }>(apiUrl("groups"))).groups.some((each) => each.name === named)
    ) {
      throw new Error(`There is a group named ${named} already; edit it, or choose another name.`);
    }
    const request = { kind, nodes: nodes.trim(), force: needsForce && forced };
    try {
      const saved = await send<{ warnings: string[] }>("PUT", apiUrl(["groups", named]), request);
      onSaved(saved.warnings.map((warning) => `In group ${named}, ${warning}.`));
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
      onSubmit={save}
      onClose={onClose}
    >
      {!group && <TextField label="Name" value={name} onInput={setName} required />}
      <Select label="Kind" value={kind} options={groupKinds} onChange={setKind} />
      <TextField
        label="Nodes"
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
          Force it: every GPU of the group drops to its lowest cap
        </Checkbox>
      )}
    </FormDialog>
  );
}

export function DeleteDialog({ group, onClose, onSaved }: GroupDialogProps & { group: Group }) {
  const remove = async () => {
    await send("DELETE", apiUrl(["groups", group.name]));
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
