import type { ReactNode } from 'react';
import { isMissing } from '../api/client';
import type { Pages } from '../api/queries';
import { isPortal } from '../portal/is-portal';
import { Button } from './button';
import { sentence } from './format';
import { Empty, Page } from './page';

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

const detailOf = ({ message }: Error) =>
  message.startsWith('id: ') ? sentence(message.slice('id: '.length)) : message;

interface QueryState<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's result. If reading it again fails, the last answer stays under the error, unless it is gone. */
export function Loaded<T>({ query, children }: { query: QueryState<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = query;
  const hasData = data !== undefined && !isMissing(error);
  return (
    <>
      {error && (
        <Alert
          action={
            <button type="button" onClick={() => void refetch()}>
              Try again
            </button>
          }
        >
          {detailOf(error)}
          {hasData && ' What shows below was read earlier.'}
        </Alert>
      )}
      {hasData ? children(data) : !error && <Loading />}
    </>
  );
}

/** Shows the page of one resource, or explains why it was not found. */
export function Found<T>({ query, children }: { query: QueryState<T>; children: (data: T) => ReactNode }) {
  if (!query.error || !isMissing(query.error)) return <Loaded query={query}>{children}</Loaded>;
  return (
    <Page title="Not found">
      <Empty title={detailOf(query.error)}>
        It may {!isPortal && 'belong to another tenant, or '}have been deleted, by someone or with age.
      </Empty>
    </Page>
  );
}

interface PagedProps<T> {
  query: Pages<T>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}

export function Paged<T>({ query, empty, children }: PagedProps<T>) {
  return (
    <>
      {query.isStopped && (
        <div className="notice info floating" role="status">
          <p>This list does not update while it shows older rows.</p>
          <Button onClick={query.restart}>Show the newest</Button>
        </div>
      )}
      <Loaded query={query}>{(items) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {query.hasNextPage && (
        <Button className="more" isBusy={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
          Show older
        </Button>
      )}
    </>
  );
}
