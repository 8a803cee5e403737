import type { Change } from "../../api/types";
import { Store } from "../../lib/store";

export interface Tracked {
  change: Change;
  /** "max-q-training on group rack01" */
  what: string;
  undone: boolean;
}

/** The latest change made in this tab. It stays across pages, where its effect can be checked. */
export const tracked = new Store<Tracked | null>(null);
