import { type Query, queryString } from "../api/client";
import { Store } from "./store";

/** `#/page/item?query`. Filters live in the query, so that a view can be bookmarked. */
export interface Route {
  page: string;
  item: string;
  query: Record<string, string | undefined>;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseRoute(hash: string): Route {
  const [, page = "", item = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { page, item: decode(item), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Store(parseRoute(location.hash));
addEventListener("hashchange", () => route.set(parseRoute(location.hash)));

export function href(page: string, item = "", query: Query = {}): string {
  return `#/${page}${item && `/${encodeURIComponent(item)}`}${queryString(query)}`;
}

/** Replaces the history's entry, so that Back leaves the page and does not retrace each filter. */
export function setQuery(changes: Query): void {
  const { page, item, query } = route.get();
  history.replaceState(null, "", href(page, item, { ...query, ...changes }));
  route.set(parseRoute(location.hash));
}
