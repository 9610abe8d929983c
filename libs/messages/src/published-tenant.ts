const LOOKED_AT_BYTES = 256;
/** With no other brace between a field and one end of the record, the field is the event's own, and not part of `data`. */
const NEAR_START = /^\s*\{(?:[^{}]*,)?\s*"tenant_id"\s*:\s*"([\w-]+)"/;
const NEAR_END = /,\s*"tenant_id"\s*:\s*"([\w-]+)"[^{}]*\}\s*$/;

/** The `tenant_id` of a record of `postern.publish`, where one of its ends shows it. This costs far less than parsing. */
export function publishedTenantOf(record: Buffer): string | undefined {
  const match =
    NEAR_START.exec(record.toString('latin1', 0, LOOKED_AT_BYTES)) ??
    NEAR_END.exec(record.toString('latin1', Math.max(record.length - LOOKED_AT_BYTES, 0)));
  return match?.[1];
}
