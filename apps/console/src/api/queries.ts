import {
  type InfiniteData,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
  type UseInfiniteQueryResult,
  type UseQueryOptions,
} from '@tanstack/react-query';
import { useRef } from 'react';
import { ApiError, call, listAll, type Query } from './client';
import type { Answer, Call, Item, ListCall } from './types';

export const REFRESH_MS = 5000;
/** The shorter refresh interval, for something that the user is waiting to see change. */
export const WATCH_MS = 1500;

/** For what must not be read again by itself, such as the values that a form starts from. */
export const READ_ONCE = { staleTime: 'static', refetchInterval: false } as const;

/** What is on screen keeps itself fresh. What is not is forgotten, so that nothing deleted shows again. */
export const newCache = () =>
  new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: 1000,
        gcTime: 0,
        // A query that has only ever failed shows no error while it is repeated, so that is left to the user.
        refetchInterval: ({ state }) => (state.data !== undefined || !state.error) && REFRESH_MS,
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
    ...options,
  });
}

/** Makes a call that changes something, one at a time, and then reads all that is on screen again. */
export function useApiMutation<Input, Result>(change: (input: Input) => Promise<Result>) {
  const cache = useQueryClient();
  // `isPending` follows a moment later, which is too late for a second press.
  const isRunning = useRef(false);
  const mutation = useMutation({
    mutationFn: change,
    onSettled: () => {
      isRunning.current = false;
      cache.removeQueries({ type: 'inactive' });
      void cache.invalidateQueries();
    },
  });
  const mutate: typeof mutation.mutate = (...input) => {
    if (isRunning.current) return;
    isRunning.current = true;
    mutation.mutate(...input);
  };
  return { ...mutation, mutate };
}
