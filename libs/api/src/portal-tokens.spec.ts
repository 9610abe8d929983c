import { PortalTokens } from './portal-tokens';

const tokens = new PortalTokens('an operator key for this test');
const session = { id: 's', tenantId: 'acme', maker: { id: 'k', epoch: 2 }, readOnly: true, expiresAt: 1 };
const token = tokens.write(session);

test('a token gives back its session, but only where it was written', () => {
  expect(tokens.read(token)).toEqual(session);
  expect(new PortalTokens('the key of another installation').read(token)).toBeUndefined();
});

test('a token that is changed, cut or lengthened anywhere is refused', () => {
  const changed = [...token].flatMap((letter, at) => [
    token.slice(0, at) + (letter === 'A' ? 'B' : 'A') + token.slice(at + 1),
    token.slice(0, at),
  ]);
  expect([...changed, `${token}.`, `${token}é`].filter((other) => tokens.read(other))).toEqual([]);
});
