import type { Change } from "../../api/cluster";
import { Store } from "../../lib/store";

export interface Tracked {
  change: Change;
  /** "max-q-training on group rack01" */
  what: string;
  undone: boolean;
}

/** The latest change made in this tab. It outlives pages, so that its effect can be looked at before undoing. */
export const tracked = new Store<Tracked | null>(null);
