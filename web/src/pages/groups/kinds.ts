import type { Group } from "../../api/types";

/** In the order in which lists show them. */
export const groupKinds: Group["kind"][] = ["hosts", "partition", "rack"];
