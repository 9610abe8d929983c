export interface Finding {
  /** A `problem` makes `doctor` fail. A `warning` may be intended. */
  level: 'ok' | 'warning' | 'problem';
  text: string;
  fix?: string;
}

export const ok = (text: string): Finding => ({ level: 'ok', text });
export const warning = (text: string, fix?: string): Finding => ({ level: 'warning', text, fix });
export const problem = (text: string, fix?: string): Finding => ({ level: 'problem', text, fix });
