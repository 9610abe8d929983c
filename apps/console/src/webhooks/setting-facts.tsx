import type { ReactNode } from 'react';
import type { Webhook } from '../api/types';
import { isPortal } from '../portal/is-portal';
import { Badge, CodeBlock } from '../ui/values';

// Each function gives `Facts` the settings that differ from their defaults.

export const DEFAULT_PREFIX = 'webhook';

export const BODIES: Record<Webhook['body'], string> = {
  envelope: "The data, in the profile's envelope",
  data: 'The data alone, as it was published',
};

export const MAIL_CONTENTS: Record<Webhook['mail_content'], string> = {
  preview: 'A preview of the text',
  full: 'The full text, HTML, headers and thread',
};

export const expressionFacts = ({ filter, transform }: Webhook): Record<string, ReactNode> => ({
  Filter: filter && <CodeBlock text={filter} />,
  Transform: transform && <CodeBlock text={transform} />,
});

export const contentFacts = ({ body, mail_content, header_prefix }: Webhook): Record<string, ReactNode> => ({
  Body: body !== 'envelope' && BODIES[body],
  'Mail content': mail_content !== 'preview' && !isPortal && MAIL_CONTENTS[mail_content],
  'Header prefix': header_prefix !== DEFAULT_PREFIX && header_prefix,
});

export const accessFacts = ({ auth, tls }: Webhook): Record<string, ReactNode> => ({
  OAuth2: auth && `${auth.client_id} at ${auth.token_url}`,
  Certificate: tls?.cert_expires_at && <Expiry at={tls.cert_expires_at} />,
  Authority: tls?.has_ca && 'A private one is trusted too',
});

function Expiry({ at }: { at: string }) {
  const day = new Date(at).toLocaleDateString('en', { dateStyle: 'medium' });
  return new Date(at) > new Date() ? `Valid until ${day}` : <Badge tone="bad">Expired on {day}</Badge>;
}
