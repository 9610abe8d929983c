import { SECOND } from '@postern/domain';

/** A publisher that samples at the operator's own ratio must never reach the limit by chance. */
const HEADROOM = 2;
const PER_SECOND = 10;
const MOST_SAVED = 100;

/** The share of events that the operator's sampler takes when no publisher has a say. */
export function sampledShareOf({ OTEL_TRACES_SAMPLER = '', OTEL_TRACES_SAMPLER_ARG = '' }: NodeJS.ProcessEnv): number {
  if (OTEL_TRACES_SAMPLER.trim().endsWith('always_off')) return 0;
  const ratio = parseFloat(OTEL_TRACES_SAMPLER_ARG);
  return OTEL_TRACES_SAMPLER.trim().endsWith('traceidratio') && ratio >= 0 && ratio <= 1 ? ratio : 1;
}

/**
 * A publisher chooses the flag and the trace id by which samplers decide. This limits how many of each tenant's events are
 * sampled for such a reason, so that one tenant cannot crowd out the spans of the others.
 */
export class SamplingAllowance {
  private readonly tenants = new Map<string, { left: number; at: number }>();

  constructor(private readonly share: number) {}

  /** Counts an event that came with a context. Says whether it may be sampled, if the sampler wants that. */
  admits(tenantId: string, isWanted: boolean, now = performance.now()): boolean {
    const { left, at } = this.tenants.get(tenantId) ?? { left: MOST_SAVED, at: now };
    const earned = HEADROOM * this.share + (PER_SECOND * (now - at)) / SECOND;
    const available = Math.min(left + earned, MOST_SAVED);
    const isAdmitted = isWanted && available >= 1;
    this.tenants.set(tenantId, { left: available - Number(isAdmitted), at: now });
    return isAdmitted;
  }
}
