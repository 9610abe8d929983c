import { useAll } from '../api/queries';
import { useCan } from '../session/me';
import { CodeBlock } from '../ui/values';

/** Postern raises these itself. */
const OWN_TYPES = /^(inbound|webhook|delivery)\./;

/** The event is of a type that a webhook wants, since any other would lead to no delivery. */
export function PublishExample() {
  const webhooks = useAll('GET /v1/webhooks', { enabled: useCan('read') }).data ?? [];
  const [wanted = '*'] = webhooks.flatMap(({ event_types }) => event_types).filter((type) => !OWN_TYPES.test(type));
  const type = wanted === '*' ? 'order.paid' : wanted.replace('*', 'test');
  return (
    <CodeBlock
      text={`curl ${location.origin}/v1/events \\
  -H "Authorization: Bearer $KEY" \\
  -d '{"event_type": "${type}", "data": {"order": 1}}'`}
    />
  );
}
