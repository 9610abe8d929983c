import { closeSync, copyFileSync, openSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '../home/files';

const MAX_BYTES = 5 * 1024 * 1024;
const QUOTED_LINES = 20;

/** A server's output. The server writes the file itself, so that it does not depend on this process staying alive. */
export class ServerLog {
  readonly file: string;
  private runStart = 0;

  constructor(home: string, name: string) {
    makePrivateFolder(join(home, 'logs'));
    this.file = join(home, 'logs', `${name}.log`);
  }

  /** Opens the log for a new run of the server, and closes this process's descriptor after `use`. */
  openForRun<T>(use: (descriptor: number) => T): T {
    this.trim();
    const descriptor = openSync(this.file, 'a', 0o600);
    try {
      this.runStart = statSync(this.file).size;
      return use(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }

  /** Moves a full log's text to `.1`. The file itself stays, because the server holds it open. */
  trim(): void {
    try {
      if (statSync(this.file).size <= MAX_BYTES) return;
      try {
        copyFileSync(this.file, `${this.file}.1`);
      } finally {
        truncateSync(this.file);
        this.runStart = 0;
      }
    } catch {
      // A deleted log or a full disk is no reason to stop a server.
    }
  }

  hasLogged(line: RegExp): boolean {
    return line.test(this.lastRun());
  }

  /** An error that quotes the end of the last run, without the stack frames that would crowd out the cause. */
  failure(what: string): Error {
    const lines = this.lastRun().split('\n');
    const end = lines.filter((line) => line.trim() && !/^\s+(at |\.\.\. \d+ )/.test(line)).slice(-QUOTED_LINES);
    return new Error([`${what}. The end of ${this.file}:`, ...end].join('\n  '));
  }

  private lastRun(): string {
    return readFileSync(this.file).subarray(this.runStart).toString();
  }
}
