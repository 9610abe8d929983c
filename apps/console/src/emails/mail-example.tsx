import { useAll } from '../api/queries';
import { CodeBlock } from '../ui/values';

export function MailExample() {
  const domain = useAll('GET /v1/domains').data?.find(({ verified }) => verified)?.name ?? 'example.test';
  return (
    <CodeBlock
      text={`printf 'Subject: Hello\\n\\nIt works.\\n' | curl --data-binary @- \\
  -H "Authorization: Bearer $KEY" \\
  '${location.origin}/v1/transactional/inbound/emails?to=support@${domain}'`}
    />
  );
}
