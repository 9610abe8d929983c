import type { Job } from '../examiner';
import type { ReaderOptions, Reading } from '../reading';

/** Slots of the memory that a thread shares with its owner, who can read them however stuck the thread is. */
export const BEATS = 0;
export const COMPUTING = 1;
/** How often a thread with work shows that it is alive, and its owner looks. */
export const BEAT_MS = 50;

export interface Setup {
  options: Omit<ReaderOptions, 'warn'>;
  pulse: Int32Array;
}

export interface Request {
  id: number;
  job: Job;
}

export type Response = { id: number; reading: Partial<Reading> } | { id: number; error: string } | { warning: string };

/** Bytes arrive from another thread as a plain Uint8Array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
