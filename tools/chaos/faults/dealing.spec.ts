import fc from 'fast-check';
import { deal } from './dealing';
import { clashIn, FAULTS } from './faults';

test('twenty runs of three faults cover every fault, and none holds two that clash', () => {
  const all = [...FAULTS.keys()];
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const hands = deal(all, 20, 3, seed);
      expect(new Set(hands.flat())).toEqual(new Set(all));
      expect(hands.filter((hand) => new Set(hand).size !== 3 || clashIn(hand))).toEqual([]);
    }),
    { seed: 1 },
  );
});
