import { type Query, queryString } from "../api/client";
import { rememberScroll } from "./scroll";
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

/** By page, the query that its list last had. */
const lastQueries = new Map<string, Route["query"]>();

addEventListener("hashchange", ({ oldURL }) => {
  const { page, item, query } = route.get();
  if (item === "") lastQueries.set(page, query);
  rememberScroll(oldURL);
  route.set(parseRoute(location.hash));
});

export function href(page: string, item = "", query: Query = {}): string {
  return `#/${page}${item && `/${encodeURIComponent(item)}`}${queryString(query)}`;
}

/** Leads back to a page with the filters that it was left with. On the page, it clears them. */
export function hrefAsLeft(page: string): string {
  const here = route.get();
  return href(page, "", here.page === page && here.item === "" ? {} : lastQueries.get(page));
}

/** Replaces the history's entry, so that Back leaves the page and does not retrace each filter. */
export function setQuery(changes: Query): void {
  const { page, item, query } = route.get();
  history.replaceState(null, "", href(page, item, { ...query, ...changes }));
  route.set(parseRoute(location.hash));
}
