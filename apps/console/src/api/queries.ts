import {
  type InfiniteData,
  QueryClient,
  type QueryState,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
  type UseInfiniteQueryResult,
  type UseQueryOptions,
} from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { ApiError, call, listAll, type Query } from './client';
import type { Answer, Call, Item, ListCall } from './types';

export const REFRESH_MS = 5000;
/** The shorter refresh interval, for something that the user is waiting to see change. */
export const WATCH_MS = 1500;
/** The longer one, for a list that a page only takes names or choices from. */
export const LOOKUP_MS = 60_000;
/** The most rows that one request gives. */
export const PAGE_ROWS = 250;

/** For what must not be read again by itself, such as the values that a form starts from. */
export const READ_ONCE = { staleTime: 'static', refetchInterval: false } as const;

/** A query that has only ever failed shows no error while it is repeated, so that is left to the user. */
const hasOnlyFailed = ({ data, error }: QueryState) => data === undefined && error !== null;

export const pagesIn = (rows: unknown[]): number => Math.max(Math.ceil(rows.length / PAGE_ROWS), 1);

/** The refresh interval of a whole list: this long for each of its pages, so a long one costs no more than a short one. */
export const everyPage =
  (ms: number) =>
  ({ state }: { state: QueryState<unknown[]> }) =>
    !hasOnlyFailed(state) && ms * pagesIn(state.data ?? []);

/** What is on screen keeps itself fresh. What is not is forgotten, so that nothing deleted shows again. */
export const newCache = () =>
  new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: 1000,
        gcTime: 0,
        refetchInterval: ({ state }) => !hasOnlyFailed(state) && REFRESH_MS,
        // A browser that thinks itself offline can still reach a Postern on loopback.
        networkMode: 'always',
        retry: (failures, error) => failures < 1 && !(error instanceof ApiError && error.status >= 400),
      },
      mutations: { networkMode: 'always' },
    },
  });

export type QueryOptions<T> = Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'>;

export function useGet<C extends Call>(
  name: C,
  target: { id?: string; query?: Query } = {},
  options: QueryOptions<Answer<C>> = {},
) {
  return useQuery({ queryKey: [name, target], queryFn: ({ signal }) => call(name, { ...target, signal }), ...options });
}

interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

export type Pages<T> = UseInfiniteQueryResult<T[]> & { isStopped: boolean; restart: () => void };

/** A long list, a page at a time. It keeps itself fresh until someone reads past the first page. */
export function usePages<C extends ListCall>(name: C, query: Query = {}, refreshMs = REFRESH_MS): Pages<Item<C>> {
  const cache = useQueryClient();
  const queryKey = [name, 'pages', query];
  const list = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam: cursor, signal }) =>
      call(name, { query: { ...query, cursor }, signal }) as Promise<Page<Item<C>>>,
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.data),
    refetchInterval: ({ state }) => (state.data?.pages.length ?? 0) <= 1 && refreshMs,
  });
  const isStopped = (cache.getQueryData<InfiniteData<unknown>>(queryKey)?.pages.length ?? 0) > 1;
  return { ...list, isStopped, restart: () => void cache.resetQueries({ queryKey }) };
}

/** Reads every page of a list of configuration. */
export function useAll<C extends ListCall>(name: C, options: QueryOptions<Item<C>[]> = {}) {
  return useQuery({
    queryKey: [name, 'all'],
    queryFn: ({ signal }) => listAll(name, signal),
    // Most pages take names from these lists.
    gcTime: REFRESH_MS,
    refetchInterval: everyPage(REFRESH_MS),
    ...options,
  });
}

/** The same, for names and choices. These are read when a page or a dialog opens, and seldom after that. */
export const useLookup = <C extends ListCall>(name: C, options: QueryOptions<Item<C>[]> = {}) =>
  useAll(name, { refetchInterval: everyPage(LOOKUP_MS), ...options });

/** The same, for a list on which a decision rests. It shows nothing that was read before it was asked for. */
export function useFreshLookup<C extends ListCall>(name: C, options: QueryOptions<Item<C>[]> = {}) {
  const { data, error, refetch, isFetchedAfterMount } = useLookup(name, { refetchOnMount: 'always', ...options });
  return { data: isFetchedAfterMount ? data : undefined, error, refetch };
}

const isHistory = ({ queryKey }: { queryKey: readonly unknown[] }) =>
  /^GET .*\/(events|deliveries|held)\b/.test(String(queryKey[0]));

/** Makes a call that changes something, one at a time, and then reads all that is on screen again. */
export function useApiMutation<Input, Result>(change: (input: Input) => Promise<Result>) {
  const cache = useQueryClient();
  // The mutation's own `isPending` follows a moment later, which is too late for a second press or for Escape.
  const isRunning = useRef(false);
  const [isStarted, setStarted] = useState(false);
  const mutation = useMutation({
    mutationFn: change,
    onSettled: () => {
      isRunning.current = false;
      setStarted(false);
      cache.removeQueries({ type: 'inactive' });
      void cache.invalidateQueries();
      // The history shows a change a moment after its answer.
      setTimeout(() => void cache.invalidateQueries({ predicate: isHistory }, { cancelRefetch: false }), WATCH_MS);
    },
  });
  const mutate: typeof mutation.mutate = (...input) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setStarted(true);
    mutation.mutate(...input);
  };
  return { ...mutation, mutate, isPending: isStarted || mutation.isPending };
}
