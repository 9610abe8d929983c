import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { checkJson, joinJson, memberOf, readText } from '../api/json-text';
import { READ_ONCE } from '../api/queries';
import { Json } from '../ui/json';
import type { Sample } from './samples';

export interface Expressions {
  filter: string;
  transform: string;
}

/** The dry run waits for a pause in typing. */
const PAUSE_MS = 300;

function useAfterPause(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

function dryRun({ data, ...fields }: Expressions & Sample, signal: AbortSignal): Promise<string> {
  return readText('POST /v1/webhooks/dry-run', { json: joinJson(fields, { data: checkJson('data', data) }), signal });
}

export function DryRunResult(input: Expressions & Sample) {
  const typed = JSON.stringify(input);
  const tried = useAfterPause(typed);
  const { data, error, isFetching } = useQuery({
    queryKey: ['dry run', tried],
    queryFn: ({ signal }) => dryRun(JSON.parse(tried) as typeof input, signal),
    placeholderData: keepPreviousData,
    retry: false,
    ...READ_ONCE,
  });
  return (
    <div className="stack dry-run" role="status" aria-label="Dry run" aria-busy={isFetching || tried !== typed}>
      {error ? <p className="notice bad">{error.message}</p> : data && <Outcome answer={data} {...input} />}
    </div>
  );
}

function Outcome({ answer, transform }: { answer: string; transform: string }) {
  if (memberOf(answer, 'matches') !== 'true') {
    return <p className="notice warn">The filter drops this event: it is false, or the event lacks a field.</p>;
  }
  return (
    <>
      <p className="notice good">This event passes{transform.trim() ? ', and its body is:' : ', with this data:'}</p>
      <Json json={memberOf(answer, 'body')} />
    </>
  );
}
