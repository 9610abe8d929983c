import type { WebhookRow } from '@postern/database';
import { DAY } from '@postern/domain';

const EXPIRY_MS = 3 * DAY;

/** What was held before this time has expired. Nothing expires during a pause, and the days count anew after one. */
export function expiryCutoff({ paused, resumed_at }: WebhookRow, now: number): number | undefined {
  const cutoff = now - EXPIRY_MS;
  return paused || (resumed_at && resumed_at.getTime() > cutoff) ? undefined : cutoff;
}
