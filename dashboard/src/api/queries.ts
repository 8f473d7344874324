// Reading and changing things through one cache, which polls while the tab is visible.
import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { currentTenant } from "../location";
import { call, identify, Problem, type Answer, type Options, type Route } from "./client";
import { same } from "./json";
import type { paths } from "./schema";

/** Milliseconds between reads: of what is under way, and of what may change at any time. */
export const LIVE = 1_000;
export const IDLE = 5_000;

// A filter may give empty pages. This many are followed before the operator is asked.
const EMPTY_PAGES = 20;

export function newCache(): QueryClient {
  return new QueryClient({
    defaultOptions: {
      // The API is on loopback, which answers even when the browser thinks it is offline.
      mutations: { networkMode: "always" },
      queries: {
        // The default merges old and new answers, which takes an exact number apart.
        structuralSharing: (old, fresh) => (same(old, fresh) ? old : fresh),
        networkMode: "always",
        refetchOnReconnect: true,
        retryDelay: 300,
        retry: (failures, error) =>
          failures < 1 && error instanceof Problem && (error.status ?? 500) >= 500,
      },
    },
  });
}

type Got<P extends Route<"get">> = Answer<paths[P]["get"]>;
type Pace<T> = number | false | ((data: T) => number | false);

function interval<T>(every: Pace<T>, data: T | undefined): number | false {
  if (typeof every !== "function") return every;
  return data === undefined ? IDLE : every(data);
}

export function useGet<P extends Route<"get">>(
  route: P,
  options: Options<paths[P]["get"]>,
  every: Pace<Got<P>> = false,
  enabled = true,
) {
  return useQuery<Got<P>>({
    enabled,
    queryKey: [route, options],
    queryFn: ({ signal }) => call("get", route, options, signal),
    refetchInterval: ({ state }) => interval(every, state.data),
  });
}

interface Listing<T> {
  items: T[];
  next: string | null;
}
type Item<P extends Route<"get">> = Got<P> extends { items: (infer T)[] } ? T : never;

export interface Paged<T> {
  data: T[] | undefined;
  error: Error | null;
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => unknown;
  refetch: () => unknown;
}

export function useList<P extends Route<"get">>(
  route: P,
  options: Options<paths[P]["get"]>,
  every: Pace<Item<P>[]> = false,
): Paged<Item<P>> {
  const itemsOf = (data: { pages: Listing<Item<P>>[] }) => data.pages.flatMap(({ items }) => items);
  const { query: given } = options as { query?: { cursor?: string } };
  return useInfiniteQuery({
    queryKey: [route, options, "pages"],
    initialPageParam: given?.cursor ?? null,
    queryFn: async ({ pageParam, signal }) => {
      let page: Listing<Item<P>> = { items: [], next: pageParam };
      for (let tries = 0; tries < EMPTY_PAGES; tries++) {
        const query = { ...given, cursor: page.next };
        page = (await call("get", route, { ...options, query }, signal)) as typeof page;
        if (page.items.length || !page.next) break;
      }
      return page;
    },
    getNextPageParam: ({ next }) => next,
    select: itemsOf,
    refetchInterval: ({ state: { data } }) => {
      // A refresh reads every page again, so a longer list is refreshed less often.
      const pace = interval(every, data && itemsOf(data));
      return pace && pace * (data?.pages.length ?? 1);
    },
  });
}

/** After any change, whatever is on the page is read again. */
export function useChange(change: () => Promise<unknown>) {
  const cache = useQueryClient();
  return useMutation({ mutationFn: change, onSuccess: () => void cache.invalidateQueries() });
}

/** For a form, which must not start from an answer that was cached before the last edit. */
export function useFresh<P extends Route<"get">>(route: P, options: Options<paths[P]["get"]>) {
  const { data, error, refetch, isFetchedAfterMount } = useGet(route, options);
  return { data: isFetchedAfterMount ? data : undefined, error, refetch };
}

/** Read once, since it changes only with a deployment. */
export function useIdentity() {
  const queryFn = () => identify(currentTenant());
  return useQuery({ queryKey: ["/info", {}], queryFn, staleTime: Infinity });
}

export const useInfo = () => useIdentity().data;

const ALL = { query: { limit: 1000 } };

export const useDefinitions = () => useList("/definition", ALL);
export const useEvents = () => useList("/event", ALL);
export const useManagers = () => useList("/manager", ALL);
