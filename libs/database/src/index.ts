export * from './database';
export * from './database.module';
export * from './entities/configuration';
export * from './entities/source';
export * from './rows';
export { classify, ranTooLong, sqlStateOf } from './sql-faults';
export * from './stores';
export type {
  BacklogCursor,
  BacklogEntry,
  BacklogWrite,
  DropReason,
  PartitionClaim,
  WaitingDelivery,
} from './stores/backlog-store';
export type { BreakerChange } from './stores/configuration/webhook-status-store';
export { attemptsFromJson, type DeliveryRow, type RowWithAttempts } from './stores/deliveries/delivery-row';
export type { FoundDelivery } from './stores/deliveries/delivery-store';
export { RebuildTable } from './stores/deliveries/rebuild-table';
export type { EmailKey, EmailRow } from './stores/emails/email-store';
export type { FoundEmail } from './stores/emails/search';
export { isClaimOf } from './stores/events/event-key-store';
export type { EventSummaryRow } from './stores/events/listing';
export type { LoopCount } from './stores/loop-count-store';
export { CALL_ROW_BYTES, type CallClaim } from './stores/idempotent-call-store';
export {
  type PollAcknowledgement,
  type PollAnswer,
  pollLingerMs,
  type PollOffer,
  type PollOutcome,
} from './stores/poll-store';
export type { BackupTimes } from './stores/recovery-store';
export type { JobKind, ReplaySource, ReplayStep, Round } from './stores/replay/replay-step';
export { PAYLOAD_LAG_MS, REPLAY_PAGE_SIZE } from './stores/replay/selection';
export { RetentionRun } from './stores/retention/retention-run';
export type { UpgradeStep } from './stores/upgrade/upgrade-store';
