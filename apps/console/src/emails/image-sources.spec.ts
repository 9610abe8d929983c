import { withinLimit } from './image-sources';

test('a mail that uses one large image again and again gets it only a few times', () => {
  const imageOf = withinLimit({ 'photo@x': 'p'.repeat(6_000_000), logo: 'l' });
  const shown = Array.from({ length: 20_000 }, () => imageOf('cid:Photo%40x')).filter(Boolean);
  expect(shown.length).toBe(8);
  expect(['cid:logo', 'cid:other', 'cid:constructor'].map(imageOf)).toEqual(['l', '', '']);
});
