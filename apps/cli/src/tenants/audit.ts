import { connect, type GlobalOptions } from '../connection';
import { type ListOptions, printList } from '../terminal/listing';

export function listAudit(options: GlobalOptions & ListOptions): Promise<void> {
  return printList(
    connect(options).client.list('GET /v1/audit'),
    options,
    {
      TIME: (it) => it.created_at,
      ACTOR: (it) => it.actor,
      ACTION: (it) => it.action,
      TARGET: (it) => it.target_id,
      OUTCOME: (it) => it.outcome,
      FIELDS: (it) => it.fields.join(),
    },
    'Nothing has been changed or replayed yet.',
  );
}
