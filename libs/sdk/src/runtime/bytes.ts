/** A `Buffer` on Node, and a `Uint8Array` in a fetch runtime. Written so that it needs no `@types/node`. */
export type Bytes = typeof globalThis extends { Buffer: { isBuffer(value: unknown): value is infer NodeBytes } }
  ? NodeBytes
  : Uint8Array;

export const utf8Of = (text: string): Uint8Array => new TextEncoder().encode(text);

export const textOf = (bytes: Uint8Array): string => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);

export const ENCODINGS = {
  hex: (bytes: Uint8Array): string => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(''),
  base64: (bytes: Uint8Array): string => btoa(String.fromCharCode(...bytes)),
};

/** Reads base64 as Postern does, whatever its padding. A last character that completes no byte is dropped. */
export function fromBase64(text: string): Uint8Array {
  const bare = text.replaceAll('=', '');
  return Uint8Array.from(atob(bare.length % 4 === 1 ? bare.slice(0, -1) : bare), (letter) => letter.charCodeAt(0));
}

/** `crypto.randomUUID` would not do, because a page that is not served over HTTPS lacks it. */
export const randomHex = (): string => ENCODINGS.hex(crypto.getRandomValues(new Uint8Array(16)));
