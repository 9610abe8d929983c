import { useMemo } from 'react';
import { layOut } from './json-layout';
import { CodeBlock } from './values';

/** An element for each token of a large payload would stall the page. */
const MAX_COLOURED_TOKENS = 10_000;

export function Json({ json }: { json: string }) {
  return useMemo(() => {
    const tokens = layOut(json);
    const text = tokens.map((token) => token.text).join('');
    if (tokens.length > MAX_COLOURED_TOKENS) return <CodeBlock text={text} />;
    return (
      <CodeBlock text={text}>
        {tokens.map((token, index) => (
          <span key={index} className={`json-${token.kind}`}>
            {token.text}
          </span>
        ))}
      </CodeBlock>
    );
  }, [json]);
}
