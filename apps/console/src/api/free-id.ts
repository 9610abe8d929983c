import { call, isMissing } from './client';
import type { Call } from './types';

/** A PUT both creates and replaces, so a form for something new looks first. It throws `taken` if the id is in use. */
export async function checkIdIsFree(read: Extract<Call, `GET ${string}`>, id: string, taken: string): Promise<void> {
  try {
    await call(read, { id });
  } catch (error) {
    if (isMissing(error)) return;
    throw error;
  }
  throw new Error(taken);
}
