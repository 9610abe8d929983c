import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

export function Alert({ children, action }: { children: ReactNode; action?: ReactNode }) {
  return (
    <div className="notice bad" role="alert">
      <p>{children}</p>
      {action}
    </div>
  );
}

export const Loading = () => (
  <p className="loading" role="status">
    Loading…
  </p>
);

interface Reading<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** What a query gave. If reading it again fails, the last answer stays, under the error. */
export function Loaded<T>({ query, children }: { query: Reading<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = query;
  return (
    <>
      {error && (
        <Alert action={<button onClick={() => void refetch()}>Try again</button>}>
          {error.message.replace(/^id: (.)/, (_all, first: string) => first.toUpperCase())}
        </Alert>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

interface PagedProps<T> {
  query: UseInfiniteQueryResult<T[]>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}

export function Paged<T>({ query, empty, children }: PagedProps<T>) {
  return (
    <>
      <Loaded query={query}>{(items) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {query.hasNextPage && (
        <button className="more" disabled={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
          Show older
        </button>
      )}
    </>
  );
}
