import { WebhookQueue } from './webhook-queue';

test.each([
  { durationMs: 20, atOnce: 32, isShortOfCores: true, moves: false },
  { durationMs: 20, atOnce: 32, isShortOfCores: false, moves: true },
  { durationMs: 20, atOnce: 1, isShortOfCores: true, moves: true },
  { durationMs: 200, atOnce: 1000, isShortOfCores: true, moves: true },
])(
  'a slow queue with answers in $durationMs ms, $atOnce at once, where cores are short: $isShortOfCores, moves to the backlog: $moves',
  ({ durationMs, atOnce, isShortOfCores, moves }) => {
    const held = [];
    const backlog = {
      mustQueue: false,
      requestReview() {},
      hasRead: () => false,
      hold: (_, reason) => held.push(reason),
    };
    const status = { isUnhealthy: () => false };
    const queue = new WebhookQueue(backlog, { isOwned: () => false }, {}, {}, {}, {}, {}, {}, status);
    queue.configure({ rate_limit: null, max_concurrency: atOnce });
    queue.add({ item: { body: Buffer.from('{}') }, position: 0 }, false);
    queue.throttle.observe({}, { durationMs }, { kind: 'succeed' });
    queue.check(performance.now() + 1500, false, isShortOfCores);
    expect(held).toEqual(moves ? ['slow'] : []);
  },
);
