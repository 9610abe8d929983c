import type { Checkpoint } from './offset-tracker';

/** Where the partition's tenants stand: those that are held back, and all the others. */
export interface Checkpoints {
  others: Checkpoint;
  heldBack: Map<string, Checkpoint>;
}

/**
 * While tenants are held back, a commit names the lowest of the offsets, so that nothing unfinished is deleted or counts
 * as done. Its metadata is `3 <offset>;<metadata>` for the others, then ` <offset>;<metadata>;<tenant>` for each of them.
 */
export function joinCheckpoints({ others, heldBack }: Checkpoints): Checkpoint {
  if (heldBack.size === 0) return { offset: others.offset, metadata: others.metadata };
  const textOf = ({ offset, metadata }: Checkpoint) => `${offset.toString(36)};${metadata}`;
  return {
    offset: Math.min(others.offset, ...[...heldBack.values()].map(({ offset }) => offset)),
    metadata: ['3', textOf(others), ...[...heldBack].map(([tenantId, own]) => `${textOf(own)};${tenantId}`)].join(' '),
  };
}

export function splitCheckpoint(commit: Checkpoint): Checkpoints {
  const checkpoints: Checkpoints = { others: commit, heldBack: new Map() };
  if (!commit.metadata.startsWith('3 ')) return checkpoints;
  for (const part of commit.metadata.split(' ').slice(1)) {
    const [offset = '0', metadata = '', tenantId] = part.split(';');
    const checkpoint = { offset: parseInt(offset, 36), metadata };
    if (tenantId) checkpoints.heldBack.set(tenantId, checkpoint);
    else checkpoints.others = checkpoint;
  }
  return checkpoints;
}

/** The offset below which all of the tenant's items are finished. Without a tenant, it is that of all items. */
export function offsetFor(commit: Checkpoint, tenantId?: string): number {
  if (tenantId === undefined) return commit.offset;
  const { others, heldBack } = splitCheckpoint(commit);
  return (heldBack.get(tenantId) ?? others).offset;
}

/** An outside producer can name any text as its tenant. A real id fits in a commit as it is. */
export const canHoldBack = (tenantId: string): boolean => /^[\w-]{1,64}$/.test(tenantId);
