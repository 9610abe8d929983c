import { CALL_ROWS } from './call-rows';
import { EVENT_ROWS } from './event-rows';
import { MAIL_ROWS } from './mail-rows';
import type { Row } from './scene';

/** The last row of mail leaves a thread busy for minutes, so it comes last. */
export const ROWS: Row[] = [...EVENT_ROWS, ...CALL_ROWS, ...MAIL_ROWS];
