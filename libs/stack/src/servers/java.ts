import { writePrivately } from '../home/files';
import { formatSettings } from './server';

export interface Java {
  readonly program: string;
  /** Holds a folder of jars for each server. */
  readonly jars: string;
}

export const JVM_FLAGS = [
  // The servers share few cores with the services, where a concurrent collector's threads cost more than its pauses save.
  '-XX:+UseSerialGC',
  // The quick compiler alone. The optimising one takes a core while it warms up, and saves little beside fsync.
  '-XX:TieredStopAtLevel=1',
  '-XX:+ExitOnOutOfMemoryError',
  // No counters file in /tmp, whose pages the JVM would wait on while the disk is busy with fsync.
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
];

export function writeProperties(file: string, settings: Record<string, string | number | boolean>): void {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const lines = formatSettings(settings).map((line) => `${line.replace(/[^!-~]|\\/g, escape)}\n`);
  writePrivately(file, lines.join(''));
}
