import { Link } from 'react-router';
import type { Email } from '../api/types';
import { size } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Badge, Copyable, Time, type Tone } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { mailboxes } from './wording';

const TONES: Record<string, Tone> = { pass: 'good', fail: 'bad', none: 'plain', neutral: 'plain' };

const check = ({ result }: { result: string }) => <Badge tone={TONES[result] ?? 'warn'}>{result}</Badge>;
const people = (all: Email['headers']['to']) => all.length > 0 && <span>{mailboxes(all)}</span>;

export function EmailFacts({ email }: { email: Email }) {
  const { id, headers, envelope, authentication, arc, spam, source } = email;
  return (
    <div className="stack">
      <Section title="Details">
        <Facts
          facts={{
            From: people(headers.from ? [headers.from] : []),
            To: people(headers.to),
            Cc: people(headers.cc),
            'Reply to': headers.reply_to,
            'Envelope from': envelope.from ?? 'The null sender',
            'Envelope to': envelope.to.join(', '),
            Received: <Time at={email.received_at} />,
            Size: size(email.size_bytes),
            'Email id': <Copyable>{id}</Copyable>,
          }}
        />
      </Section>
      <MatchedRoutes email={email} />
      <Section title="Authentication">
        <Facts
          facts={{
            SPF: check(authentication.spf),
            DKIM: check(authentication.dkim),
            DMARC: check(authentication.dmarc),
            ARC: check(arc),
            'Spam score': [spam.score, spam.reason].filter((part) => part !== undefined).join(': '),
            Source: [source.hostname, source.ip].filter(Boolean).join(', '),
          }}
        />
      </Section>
    </div>
  );
}

function MatchedRoutes({ email: { matches, routes = [] } }: { email: Email }) {
  const nameOf = useWebhookName(matches.map(({ webhook_id }) => webhook_id));
  const others = routes.filter(({ id }) => !matches.some(({ route }) => route?.id === id));
  if (matches.length + others.length === 0) return null;
  return (
    <Section title="Matched routes">
      <div className="card result">
        {matches.map(({ webhook_id, route }) => (
          <p key={webhook_id}>
            <bdi>{route?.name ?? 'A subscription to all mail'}</bdi> →{' '}
            <Link to={`/webhooks/${webhook_id}`}>
              <bdi>{nameOf(webhook_id)}</bdi>
            </Link>
          </p>
        ))}
        {others.map(({ id, name }) => (
          <p key={id}>
            <bdi>{name}</bdi> <span className="muted">added no webhook</span>
          </p>
        ))}
      </div>
    </Section>
  );
}
