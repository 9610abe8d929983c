import type { Email } from '@postern/domain';

/** Stored emails depend on it: it may rise, and never fall. */
const REREAD_BYTES = 128 * 1024;

/**
 * Whether an email's full text is an object of its own. Reading it again from a small, sound message costs less than
 * storing it, and only when someone asks.
 */
export function hasStoredText({ size_bytes, parse_error }: Pick<Email, 'size_bytes' | 'parse_error'>): boolean {
  return size_bytes > REREAD_BYTES || parse_error !== undefined;
}
