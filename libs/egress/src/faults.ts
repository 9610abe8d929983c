import { silentResolver } from '@postern/dns';
import { Unavailable } from '@postern/domain';

/** Why an endpoint gave no usable answer. */
export type NetworkFailure = 'dns' | 'refused' | 'tls' | 'timeout' | 'blocked' | 'connection';

/** How far a request has come. The same error means different things at different stages. */
export type Stage = 'resolving' | 'reaching_proxy' | 'connecting' | 'securing' | 'waiting';

/** The endpoint's doing. The message is shown to the tenant, so it never quotes a system error: those hold addresses. */
export class EndpointFault extends Error {
  constructor(
    readonly failure: NetworkFailure,
    detail: string,
  ) {
    super(detail);
  }
}

/** This machine has run out of descriptors, memory or local ports. */
const EXHAUSTED = new Set(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EAGAIN', 'EADDRINUSE', 'EADDRNOTAVAIL']);
const CLOSED = new Set(['ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'UND_ERR_SOCKET']);

export const HEADERS_TOO_LARGE = "The answer's headers are too large.";
export const NOT_HTTP = 'The answer is not HTTP/1.1 that Postern can read.';

const UNTRUSTED = 'The certificate is not signed by a trusted authority, or its chain is incomplete.';
const OLD_TLS = 'The endpoint speaks neither TLS 1.2 nor TLS 1.3.';
const REFUSED = 'The endpoint refused the client certificate.';
/** By the name of the endpoint's alert, since what comes before that in a code differs between versions of OpenSSL. */
const TLS_ALERTS: Record<string, string> = {
  CERTIFICATE_REQUIRED: 'The endpoint demands a client certificate.',
  UNKNOWN_CA: 'The endpoint does not trust the authority of the client certificate.',
  CERTIFICATE_EXPIRED: 'The endpoint says that the client certificate has expired.',
  CERTIFICATE_REVOKED: 'The endpoint says that the client certificate is revoked.',
  BAD_CERTIFICATE: 'The endpoint demands a client certificate, and got none that it accepts.',
  CERTIFICATE_UNKNOWN: REFUSED,
  UNSUPPORTED_CERTIFICATE: REFUSED,
  HANDSHAKE_FAILURE:
    'The endpoint ended the handshake. It demands a client certificate, or shares no cipher with Postern.',
  PROTOCOL_VERSION: OLD_TLS,
  UNRECOGNIZED_NAME: 'The endpoint does not serve this host name.',
};
const TLS_DETAILS: Record<string, string> = {
  CERT_HAS_EXPIRED: 'The certificate has expired.',
  CERT_NOT_YET_VALID: 'The certificate is not valid yet.',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'The certificate is self-signed.',
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  ERR_TLS_CERT_ALTNAME_INVALID: 'The certificate is for another host name.',
  ERR_SSL_WRONG_VERSION_NUMBER: 'The port does not speak TLS.',
  ERR_SSL_PACKET_LENGTH_TOO_LONG: 'The port does not speak TLS.',
  ERR_SSL_UNSUPPORTED_PROTOCOL: OLD_TLS,
  ECONNRESET: 'The endpoint closed the connection during the TLS handshake.',
};

export function codeOf(error: unknown): string {
  return (error as { code?: string } | undefined)?.code ?? 'unknown';
}

export function isExhaustion(error: unknown): boolean {
  // An IPv6 address is also "not available" on every machine without IPv6, and waiting would not cure that.
  if (codeOf(error) === 'EADDRNOTAVAIL' && (error as { address?: string }).address?.includes(':')) return false;
  return EXHAUSTED.has(codeOf(error));
}

export function isClosure(error: unknown): boolean {
  return CLOSED.has(codeOf(error));
}

/** Says whose fault `error` is, and what to tell the tenant if it is the endpoint's. */
export function blame(error: unknown, stage: Stage, showedCertificate = false): EndpointFault | Unavailable {
  if (error instanceof EndpointFault || error instanceof Unavailable) return error;
  if (isExhaustion(error)) return new Unavailable('An outgoing connection', error);
  const code = codeOf(error);
  if (stage === 'resolving') return resolving(code, error);
  if (stage === 'connecting') return connecting(code);
  // Some servers send no alert, and under TLS 1.3 they close only after the request has gone out.
  if (showedCertificate && isClosure(error)) {
    return new EndpointFault(
      'tls',
      'The endpoint closed the connection with no answer. It may have refused the client certificate.',
    );
  }
  // Under TLS 1.3 a server's objection to the handshake arrives after the request has gone out.
  if (stage === 'securing' || code.startsWith('ERR_SSL_')) {
    const alert = TLS_ALERTS[/(?:ALERT|TLSV1(?!\d|_ALERT))_(\w+)$/.exec(code)?.[1] ?? ''];
    return new EndpointFault('tls', TLS_DETAILS[code] ?? alert ?? `The TLS handshake failed (${code}).`);
  }
  return new EndpointFault('connection', waiting(code, error));
}

export function overdue(stage: Stage, timeoutMs: number, isResolverSilent: boolean): EndpointFault | Unavailable {
  if (stage === 'resolving' && isResolverSilent) return silentResolver();
  if (stage === 'reaching_proxy') return new Unavailable('POSTERN_EGRESS_PROXY', 'no connection in time');
  const missing = {
    resolving: 'The host name could not be looked up',
    connecting: 'No connection was made',
    securing: 'The TLS handshake did not finish',
    waiting: 'The endpoint did not answer',
  }[stage];
  return new EndpointFault(stage === 'resolving' ? 'dns' : 'timeout', `${missing} within ${timeoutMs / 1000} s.`);
}

function resolving(code: string, error: unknown): EndpointFault | Unavailable {
  // A broken zone makes our resolver time out or report a failure. It cannot make it unreachable.
  if (code === 'ECONNREFUSED') return new Unavailable('The DNS resolver', error);
  if (code === 'ENOTFOUND' || code === 'ENODATA') {
    return new EndpointFault('dns', 'The host name has no address in DNS. Check that it is spelled out in full.');
  }
  return new EndpointFault('dns', `The host name's DNS servers gave no usable answer (${code}).`);
}

function connecting(code: string): EndpointFault {
  if (code === 'ECONNREFUSED') return new EndpointFault('refused', 'The connection was refused.');
  if (code === 'ETIMEDOUT') return new EndpointFault('timeout', 'The host did not answer the request to connect.');
  return new EndpointFault('connection', `The host could not be reached (${code}).`);
}

function waiting(code: string, error: unknown): string {
  if (code === 'UND_ERR_HEADERS_OVERFLOW') return HEADERS_TOO_LARGE;
  if (code === 'UND_ERR_INVALID_ARG' || code === 'UND_ERR_NOT_SUPPORTED') {
    return `The request cannot be sent: ${(error as Error).message}.`;
  }
  const unreadable = !isClosure(error) || (error as Error).message.startsWith('bad ');
  return unreadable ? NOT_HTTP : 'The connection closed before an answer.';
}
