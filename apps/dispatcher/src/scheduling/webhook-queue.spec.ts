import { WebhookQueue } from './webhook-queue';

test.each([
  { durationMs: 20, isShortOfCores: true, moves: false },
  { durationMs: 20, isShortOfCores: false, moves: true },
  { durationMs: 200, isShortOfCores: true, moves: true },
])(
  'a slow queue with answers in $durationMs ms, where cores are short: $isShortOfCores, moves to the backlog: $moves',
  ({ durationMs, isShortOfCores, moves }) => {
    const held = [];
    const backlog = {
      mustQueue: false,
      requestReview() {},
      hasRead: () => false,
      hold: (_, reason) => held.push(reason),
    };
    const status = { isUnhealthy: () => false };
    const queue = new WebhookQueue(backlog, { isOwned: () => false }, {}, {}, {}, {}, {}, {}, status);
    queue.configure({ rate_limit: null, max_concurrency: 1 });
    queue.add({ item: { body: Buffer.from('{}') }, position: 0 }, false);
    queue.throttle.observe({}, { durationMs }, { kind: 'succeed' });
    queue.check(performance.now() + 1500, false, isShortOfCores);
    expect(held).toEqual(moves ? ['slow'] : []);
  },
);
