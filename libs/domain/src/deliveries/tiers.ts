import { HOUR, MINUTE, SECOND } from '../time';
import type { Delivery } from './delivery';

export const TIERS = {
  '1s': SECOND,
  '5s': 5 * SECOND,
  '15s': 15 * SECOND,
  '1m': MINUTE,
  '5m': 5 * MINUTE,
  '15m': 15 * MINUTE,
  '30m': 30 * MINUTE,
  '1h': HOUR,
  '2h': 2 * HOUR,
  '12h': 12 * HOUR,
};

export type Tier = keyof typeof TIERS;

export const TIER_NAMES = Object.keys(TIERS) as Tier[];

/** A delivery that waits in a tier. */
export interface Retry extends Delivery {
  due_at: number;
  leaves_at: number;
}

/** The longest tier that does not overshoot, or none once the time has come. */
export function nextTier(dueAt: number, now: number): { tier: Tier; leavesAt: number } | undefined {
  if (dueAt <= now) return undefined;
  const tier = TIER_NAMES.findLast((name) => TIERS[name] <= dueAt - now) ?? '1s';
  return { tier, leavesAt: Math.min(now + TIERS[tier], dueAt) };
}
