import { useMemo, useState } from "preact/hooks";

import { apiUrl } from "../../api/client";
import type { ClusterNode } from "../../api/types";
import { liveMs, useRemote } from "../../api/hooks";
import { byName, count } from "../../lib/format";
import { compressHosts } from "../../lib/host-list";
import { type Route, setQuery } from "../../lib/route";
import { Pager, Select, TextField } from "../../ui/controls";
import { PageHead } from "../../ui/layout";
import { countStates, nodeStates, StateBadges } from "../../ui/node-state";
import { Empty, Loaded } from "../../ui/states";
import { ApplyDialog } from "../changes/apply-dialog";
import { nodesTarget } from "../changes/target";
import { GroupDialog } from "../groups/group-dialog";
import { searchFilter, sortedNodes } from "./node-filter";
import { NodeTable } from "./node-table";

const pageSize = 50;

export function NodesPage({ query }: Pick<Route, "query">) {
  const { search = "", state = "", group = "", sort = "name" } = query;
  const remote = useRemote(apiUrl("/api/v1/nodes"), liveMs);
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [dialog, setDialog] = useState<"apply" | "group">();
  const nodes = remote.data?.nodes ?? [];
  const groups = useMemo(
    () => [...new Set(nodes.flatMap((node) => node.groups))].sort(byName),
    [nodes],
  );
  const matching = useMemo(() => {
    const found = nodes
      .filter(searchFilter(search))
      .filter(
        (node) => (!state || node.state === state) && (!group || node.groups.includes(group)),
      );
    return sortedNodes(found, sort);
  }, [nodes, search, state, group, sort]);
  const asked = Number(query.offset);
  const offset = asked > 0 && asked < matching.length ? asked : 0;
  const rows = matching.slice(offset, offset + pageSize);

  const filterBy = (key: string) => (value: string) => setQuery({ [key]: value, offset: null });
  const select = (some: ClusterNode[], on: boolean) => {
    const next = new Set(selected);
    for (const { name } of some) {
      if (on) next.add(name);
      else next.delete(name);
    }
    setSelected(next);
  };
  const close = () => setDialog(undefined);
  const done = () => {
    setSelected(new Set());
    remote.reload();
  };

  return (
    <>
      <PageHead title="Nodes" lead="What the server wants of each node, and what the node has.">
        <StateBadges counts={countStates(nodes)} />
      </PageHead>
      <div class="filters">
        <TextField
          type="search"
          label="Search"
          placeholder="Name, host list, rack or profile"
          value={search}
          onInput={filterBy("search")}
        />
        <Select
          label="State"
          value={state}
          options={[["", "Any"], ...nodeStates]}
          onChange={filterBy("state")}
        />
        <Select
          label="Group"
          value={group}
          options={[["", "Any"], ...groups]}
          onChange={filterBy("group")}
        />
      </div>
      <Loaded from={remote} what="the nodes">
        {() => (
          <div class="panel">
            {nodes.length === 0 ? (
              <Empty title="No nodes yet">
                A node shows here once its agent has connected to this server.
              </Empty>
            ) : rows.length === 0 ? (
              <Empty title="No node matches">
                <button onClick={() => setQuery({ search: null, state: null, group: null })}>
                  Clear the filters
                </button>
              </Empty>
            ) : (
              <NodeTable
                rows={rows}
                matching={matching}
                sort={sort}
                selected={selected}
                onSelect={select}
              />
            )}
            <Pager
              offset={offset}
              size={pageSize}
              shown={rows.length}
              total={matching.length}
              more={offset + pageSize < matching.length}
              onMove={(next) => setQuery({ offset: next })}
            />
          </div>
        )}
      </Loaded>
      {selected.size > 0 && (
        <section class="panel row selection" aria-label="Selection">
          <b>{count(selected.size, "node")} selected</b>
          <span class="soft clipped">{compressHosts(selected)}</span>
          <button onClick={() => setSelected(new Set())}>Clear</button>
          <button onClick={() => setDialog("group")}>Save as a group</button>
          <button class="primary" onClick={() => setDialog("apply")}>
            Set profile
          </button>
        </section>
      )}
      {dialog === "apply" && (
        <ApplyDialog
          target={nodesTarget(nodes.filter(({ name }) => selected.has(name)))}
          onClose={close}
          onApplied={done}
        />
      )}
      {dialog === "group" && (
        <GroupDialog nodes={compressHosts(selected)} onClose={close} onSaved={done} />
      )}
    </>
  );
}
