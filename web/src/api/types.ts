// Short names for the types that `npm run types` generates from src/apps/server/openapi.json.
import type { components, paths } from "../../generated/api";

export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];

export type Change = Schema<"Change">;
export type ClusterNode = Schema<"Node">;
export type FabricCheck = Schema<"FabricCheck">;
export type Gpu = Schema<"Gpu">;
export type Group = Schema<"Group">;
export type LimitStatus = Schema<"LimitStatus">;
export type NodeState = Schema<"State">;
export type Overview = Schema<"Overview">;
export type Plan = Schema<"Plan">;
export type PlanOutcome = Schema<"PlanOutcome">;
export type Receipt = Schema<"Receipt">;
export type Report = Schema<"Report">;
export type Savings = Schema<"Savings">;
export type Session = Schema<"Session">;
export type Waste = Schema<"Waste">;

export type Path = keyof paths;
export type Method = "get" | "post" | "put" | "delete";

/** The paths that have an operation with this method. */
export type PathWith<M extends Method> = {
  [P in Path]: paths[P] extends Record<M, object> ? P : never;
}[Path];

interface JsonContent<Value> {
  content: { "application/json": Value };
}

export type Answer<P extends Path, M extends Method = "get"> = paths[P][M] extends {
  responses: { 200: JsonContent<infer Value> };
}
  ? Value
  : never;

/** Undefined for an operation that takes no body. */
export type Body<P extends Path, M extends Method> = paths[P][M] extends {
  requestBody: JsonContent<infer Value>;
}
  ? Value
  : undefined;

/** "name" for "/api/v1/nodes/{name}". */
export type PathKey<P> = P extends `${string}{${infer Key}}${string}` ? Key : never;

type QueryKeyOf<Operation> = Operation extends { parameters: { query?: infer Query } }
  ? [Query] extends [object]
    ? keyof Query
    : never
  : never;

export type QueryKey<P extends Path> = QueryKeyOf<paths[P][Method]>;
