import type { EmailHeaders } from '@postern/domain';
import { valueOf } from '../mime/fields';
import type { Part } from '../mime/parts';
import type { Content, Field } from '../reading';

export interface Mail {
  sender?: string;
  headers: EmailHeaders;
  fields: Field[];
  parts: Part[];
  plain: string;
}

export function classify({ fields }: Mail): Pick<Content, 'automatic' | 'reports'> {
  const submitted = valueOf(fields, 'auto-submitted') ?? 'no';
  if (/^auto-replied/i.test(submitted)) return { automatic: 'auto_reply', reports: [] };
  if (valueOf(fields, 'list-id')) return { automatic: 'list', reports: [] };
  return { automatic: /^no\b/i.test(submitted) ? undefined : 'generated', reports: [] };
}
