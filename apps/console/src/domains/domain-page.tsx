import type { SyntheticEvent } from 'react';
import { useParams } from 'react-router';
import { call } from '../api/client';
import { useGet } from '../api/queries';
import type { Answer, Domain } from '../api/types';
import { Action, DialogButton } from '../ui/actions';
import { Button } from '../ui/button';
import { DeleteButton } from '../ui/delete-button';
import { textOf } from '../ui/form-values';
import { Found, Loaded } from '../ui/loaded';
import { Facts, Page, Section } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { Badge, Copyable, type Tone } from '../ui/values';
import { EditDomain, VerifiedBadge } from './domain-form';

type Check = Answer<'GET /v1/domains/{id}/dns'>['mx'];

const STATES: Record<Check['status'], [Tone, string]> = {
  ok: ['good', 'In order'],
  warning: ['warn', 'Warning'],
  wrong: ['bad', 'Wrong'],
  missing: ['warn', 'Missing'],
  unchecked: ['plain', 'Not checked'],
  dns_error: ['plain', 'No answer'],
};

const recordFacts = ({ type, name, value, priority }: Check['record'], verb = 'add') => ({
  [`Record to ${verb}`]: <code>{type}</code>,
  Name: <Copyable>{name}</Copyable>,
  Value: <Copyable>{value}</Copyable>,
  Priority: priority !== undefined && <code>{priority}</code>,
});

/** A second record of the same kind would make things worse. */
function verbOf(found: string[], { value }: Check['record']): string {
  if (found.length === 0) return 'add';
  return found.includes(value) ? 'keep' : 'use instead';
}

export function DomainPage() {
  const { id } = useParams();
  return <Found query={useGet('GET /v1/domains/{id}', { id })}>{(domain) => <DomainView domain={domain} />}</Found>;
}

function DomainView({ domain }: { domain: Domain }) {
  const { id, name, verified, verification } = domain;
  return (
    <Page
      title={name}
      parent="Domains"
      badge={<VerifiedBadge domain={domain} />}
      actions={
        <>
          <DialogButton label="Edit">{(close) => <EditDomain id={id} close={close} />}</DialogButton>
          <DeleteButton deletion="DELETE /v1/domains/{id}" id={id} name={name} then="/domains">
            Mail for it will be refused from now on.
          </DeleteButton>
        </>
      }
    >
      {!verified && (
        <>
          <div className="notice warn">
            <p>Mail for this domain is refused until you prove that it is yours. Add this DNS record, then verify.</p>
            <Action label="Verify" look="primary" run={() => call('POST /v1/domains/{id}/verify', { id })} />
          </div>
          <Facts facts={recordFacts(verification)} />
        </>
      )}
      <Health id={id} />
    </Page>
  );
}

function Health({ id }: { id: string }) {
  const [query, set] = useUrlState('dkim_selector');
  const health = useGet('GET /v1/domains/{id}/dns', { id, query }, { refetchInterval: false });
  const check = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    set({ dkim_selector: textOf(new FormData(event.currentTarget), 'selector') });
    void health.refetch();
  };
  return (
    <Section
      title="DNS health"
      actions={
        <form className="row unwrapped" onSubmit={check}>
          <input
            name="selector"
            aria-label="DKIM selector"
            placeholder="DKIM selector"
            defaultValue={query.dkim_selector}
          />
          <Button isBusy={health.isFetching}>Check again</Button>
        </form>
      }
    >
      <Loaded query={health}>
        {(checks) => (
          <div className="stack">
            <p className="muted">
              Only MX decides whether mail arrives. The others keep strangers from sending as you.
            </p>
            {Object.entries(checks).map(([kind, { status, detail, found, record }]) => (
              <Facts
                key={kind}
                facts={{
                  [kind.toUpperCase()]: (
                    <>
                      <Badge tone={STATES[status][0]}>{STATES[status][1]}</Badge> {detail}
                    </>
                  ),
                  Found: found.length > 0 && <pre className="mail-text">{found.join('\n')}</pre>,
                  ...(status !== 'ok' && status !== 'dns_error' && recordFacts(record, verbOf(found, record))),
                }}
              />
            ))}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
