export interface Token {
  kind: 'key' | 'string' | 'literal' | 'plain';
  text: string;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;
/** Past this depth the indent stops growing, or deep nesting would take quadratic room. */
const MAX_INDENT = 40;

/** Indents JSON without parsing it, so that big integers, `1.0` and the order of keys stay as they were sent. */
export function layOut(json: string): Token[] {
  const parts = json.match(TOKEN) ?? [];
  let depth = 0;
  const newLine = (step: number) => `\n${'  '.repeat(Math.min((depth += step), MAX_INDENT))}`;
  return parts.map((text, index): Token => {
    if (text === '{' || text === '[') return { kind: 'plain', text: text + newLine(1) };
    if (text === '}' || text === ']') return { kind: 'plain', text: newLine(-1) + text };
    if (text === ',') return { kind: 'plain', text: text + newLine(0) };
    if (text === ':') return { kind: 'plain', text: ': ' };
    if (text.startsWith('"')) return { kind: parts[index + 1] === ':' ? 'key' : 'string', text };
    return { kind: /^[{[]/.test(text) ? 'plain' : 'literal', text };
  });
}

export const indent = (json: string): string =>
  layOut(json)
    .map(({ text }) => text)
    .join('');
