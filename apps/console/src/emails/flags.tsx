import type { EmailSummary } from '../api/types';
import { words } from '../ui/format';
import { Badge } from '../ui/values';

export function Flags({ email: { blocked, spam, automatic, parse_error } }: { email: EmailSummary }) {
  return (
    <>
      {blocked && <Badge tone="bad">Blocked</Badge>}
      {spam.is_spam && <Badge tone="bad">Spam</Badge>}
      {automatic && <Badge tone="info">{words(automatic)}</Badge>}
      {parse_error && <Badge tone="warn">Partly read</Badge>}
    </>
  );
}
