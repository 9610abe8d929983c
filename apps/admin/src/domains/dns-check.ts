import { nameSchemas } from '@postern/domain';
import { z } from 'zod';

export const dnsRecordSchema = z.object({
  type: z.enum(['MX', 'TXT']),
  name: z.string(),
  value: z.string(),
  priority: z.number().int().optional().describe('MX only.'),
});

const dnsCheckSchema = z.object({
  status: z
    .enum(['ok', 'warning', 'wrong', 'missing', 'unchecked', 'dns_error'])
    .describe('`dns_error` means that DNS gave no answer, so the record may well be there.'),
  found: z.array(z.string()).describe('What DNS holds now.'),
  detail: z.string().describe('What that means, and what to do.'),
  record: dnsRecordSchema.describe('The record to add, or the one to keep.'),
});

export const dnsHealthSchema = z.object({
  mx: dnsCheckSchema.describe('Whether mail for the domain comes to Postern. Only this one affects receiving.'),
  spf: dnsCheckSchema.describe('Which servers may send mail as the domain. Postern sends none.'),
  dkim: dnsCheckSchema.describe('The key of a service that sends mail as the domain. Postern signs none.'),
  dmarc: dnsCheckSchema.describe('What others should do with mail that forges the domain.'),
});

nameSchemas({ DnsRecord: dnsRecordSchema, DnsCheck: dnsCheckSchema, DnsHealth: dnsHealthSchema });

export type DnsRecord = z.infer<typeof dnsRecordSchema>;
export type DnsCheck = z.infer<typeof dnsCheckSchema>;
export type DnsHealth = z.infer<typeof dnsHealthSchema>;

/** A check's result, which names a record only if it is not the usual one. */
export type CheckResult = Omit<DnsCheck, 'record'> & { record?: DnsRecord };

export function txtRecord(name: string, value: string): DnsRecord {
  return { type: 'TXT', name, value };
}
