/** W3C trace context, under the names of its two headers. */
export interface Trace {
  traceparent: string;
  tracestate?: string;
}

/** A later version than 00 may have more fields. Neither id may be all zeros. */
const TRACEPARENT = /^(?!ff)([\da-f]{2})-((?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2})(-.*)?$/;
const TRACESTATE = /^[ -~]{1,512}$/;

type Given = { toString(): string } | null | undefined;

/** Reads the two headers or fields. As the standard asks, a value that is not valid is ignored. */
export function traceOf(traceparent: Given, tracestate: Given): Trace | undefined {
  if (!traceparent) return undefined;
  const [, version, fields, more] = TRACEPARENT.exec(traceparent.toString().trim()) ?? [];
  if (!fields || (more && version === '00')) return undefined;
  const state = tracestate?.toString().trim();
  return { traceparent: `00-${fields}`, ...(state && TRACESTATE.test(state) && { tracestate: state }) };
}
