import { CodeBlock } from '../ui/values';

export function PublishExample() {
  return (
    <CodeBlock
      text={`curl ${location.origin}/v1/events \\
  -H "Authorization: Bearer $KEY" \\
  -d '{"event_type": "order.paid", "data": {"order": 1}}'`}
    />
  );
}
