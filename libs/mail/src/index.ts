export { type Head, readHead } from './head';
export { MailReader } from './mail-reader';
export type { Message, ReaderOptions, Reading } from './reading';
