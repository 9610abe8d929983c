import { call } from '../api/client';
import type { Webhook } from '../api/types';
import { Confirm } from '../ui/actions';
import { Section } from '../ui/page';
import type { Secret } from '../ui/secrets';
import { CodeBlock } from '../ui/values';

export function pollTokenOf({ poll_token }: { poll_token?: string }): Secret[] {
  const advice = 'Your program sends it as a bearer token, to fetch and to acknowledge. It is good for nothing else.';
  return poll_token ? [{ title: 'The poll token', secret: poll_token, advice }] : [];
}

export function Polling({ webhook: { id, timeout_seconds } }: { webhook: Webhook }) {
  const command = (action: string, body: string) =>
    `curl ${location.origin}/v1/webhooks/${id}/${action} \\\n  -H "Authorization: Bearer $POLL_TOKEN" \\\n  -d '${body}'`;
  const replace = (
    <Confirm
      label="Replace the token"
      title="Replace the poll token?"
      run={() => call('POST /v1/webhooks/{id}/rotate-poll-token', { id })}
      reveal={pollTokenOf}
    >
      The old token stops working at once. Deliveries wait until your program has the new one.
    </Confirm>
  );
  return (
    <Section title="Polling" actions={replace}>
      <div className="card padded stack">
        <p>Fetch the deliveries that wait:</p>
        <CodeBlock text={command('poll', '{"wait_seconds": 20}')} />
        <p>Acknowledge each within {timeout_seconds} seconds, or its attempt fails:</p>
        <CodeBlock text={command('ack', '{"delivery_ids": ["dlv_..."]}')} />
      </div>
    </Section>
  );
}
