import { line, nameSchemas } from '@postern/domain';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { z } from 'zod';

/** Each new connection signs with the key, on the thread that all tenants share. */
const MAX_RSA_BITS = 4096;

const text = (max: number) => z.string().trim().pipe(line(max));

/** PEM that has passed through an environment variable often has `\n` written out. */
const pem = z
  .string()
  .max(32_768)
  .overwrite((written) =>
    written
      .replaceAll('\\n', '\n')
      .replace(/^[ \t]+/gm, '')
      .trim(),
  );

function succeeds(work: () => unknown): boolean {
  try {
    return work() !== false;
  } catch {
    return false;
  }
}

const certificates = pem.refine(
  (chain) => {
    const blocks = chain.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    return blocks?.every((block) => succeeds(() => new X509Certificate(block)));
  },
  { error: 'must be one or more certificates in PEM', abort: true },
);

const privateKey = pem.refine(
  (key) =>
    succeeds(
      () => (createPrivateKey({ key, passphrase: '' }).asymmetricKeyDetails?.modulusLength ?? 0) <= MAX_RSA_BITS,
    ),
  { error: `must be a private key in PEM, with no passphrase, of at most ${MAX_RSA_BITS} bits`, abort: true },
);

const tlsView = z.object({ cert_expires_at: z.iso.datetime().nullable(), has_ca: z.boolean() });

const tls = z
  .strictObject({ cert: certificates.optional(), key: privateKey.optional(), ca: certificates.optional() })
  // A caller may send back what it was shown, which changes nothing.
  .extend(tlsView.partial().shape)
  .superRefine(({ cert, key, ca, has_ca }, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: 'custom', path: [field], message });
    if (!cert && !key && !ca && has_ca === undefined) context.addIssue('needs cert and key, or ca');
    else if (cert && !key) refuse('key', 'is required with cert');
    else if (key && !cert) refuse('cert', 'is required with key');
    if (!cert || !key) return;
    const certificate = new X509Certificate(cert);
    if (!certificate.checkPrivateKey(createPrivateKey(key)))
      refuse('key', 'does not belong to the first certificate in cert');
    else if (Date.parse(certificate.validTo) < Date.now()) refuse('cert', 'has expired');
    else if (!succeeds(() => createSecureContext({ cert, key }))) refuse('cert', 'is too weak for TLS');
  });

const auth = z.strictObject({
  type: z.literal('oauth2'),
  token_url: text(2000),
  client_id: text(500),
  client_secret: text(2000).optional().describe('May be left out of a change that keeps both hosts.'),
  scope: text(2000).nullish(),
});

/** What a strict endpoint asks of its callers. Null removes it. */
export const accessOptions = {
  auth: auth.nullable().describe('OAuth2 client credentials. The secret is encrypted at rest, and never shown again.'),
  tls: tls
    .nullable()
    .describe('A client certificate, and an authority to trust. They are encrypted at rest, and never shown again.'),
};

export const accessView = {
  auth: z
    .object({ type: z.literal('oauth2'), token_url: z.string(), client_id: z.string(), scope: z.string().nullable() })
    .nullable(),
  tls: tlsView.nullable(),
};

nameSchemas({ OAuthInput: auth, OAuth: accessView.auth.unwrap(), TlsInput: tls, Tls: tlsView });

export type AccessChange = Partial<z.output<z.ZodObject<typeof accessOptions>>>;
export type AccessView = z.output<z.ZodObject<typeof accessView>>;
