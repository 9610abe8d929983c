import fc from 'fast-check';
import { CircuitBreaker } from './circuit-breaker';
import { decide, nextSendAt, noteEnd, noteStart } from './decide';

const CHECK_MS = 100;
const BODIES = [Buffer.alloc(100), Buffer.alloc(3 * 1024 * 1024)];

const stateOf = (webhook) => ({
  webhook: { paused: false, ...webhook },
  isPausing: false,
  breaker: new CircuitBreaker(),
  webhookBacklog: { mustQueue: false },
  inFlight: 0,
  bytesInFlight: 0,
});

test('a polled delivery is offered from memory once, unless it has a key or would overtake the backlog', () => {
  const state = stateOf({ max_concurrency: 1, rate_limit: null, destination: { type: 'poll' } });
  const delivery = { source: 'kafka', item: { body: BODIES[0] } };
  const held = { action: 'hold', reason: 'poll' };
  expect(decide(state, delivery, 0)).toEqual({ action: 'send' });
  for (const more of [{ wasRequeued: true }, { key: 'a' }])
    expect(decide(state, { ...delivery, ...more }, 0)).toEqual(held);
  expect(decide({ ...state, webhookBacklog: { mustQueue: true } }, delivery, 0)).toEqual(held);
});

const scenarios = fc.record({
  max_concurrency: fc.integer({ min: 1, max: 8 }),
  rate_limit: fc.option(fc.integer({ min: 1, max: 300 }), { nil: null, freq: 2 }),
  steps: fc.array(
    fc.record({
      gap: fc.oneof(fc.constant(0), fc.nat(40)),
      what: fc.oneof(
        { weight: 12, arbitrary: fc.constant('arrive') },
        fc.constantFrom('pause', 'resume', 'resume', 'open', 'fall behind'),
      ),
      key: fc.constantFrom(undefined, undefined, 'a', 'b'),
      body: fc.nat(1),
      durationMs: fc.nat(300),
      failures: fc.constantFrom(0, 0, 0, 1, 2),
    }),
    { minLength: 40, maxLength: 150 },
  ),
});

/**
 * Plays a webhook on a simulated clock. As in the dispatcher, the backlog goes first and offers only the first row of each
 * key, and `decide` is asked again only on an arrival, an answer, the rate's timer or the periodic check.
 */
function simulate({ steps, ...webhook }) {
  const state = stateOf(webhook);
  const [memory, backlog, sends] = [[], [], []];
  let [now, timers, rateTimer] = [0, [], false];
  const at = (time, run) => (timers = [...timers, { time, run }].sort((a, b) => a.time - b.time));
  const firstReady = () =>
    backlog.find((row) => !row.isSending && (!row.key || backlog.find(({ key }) => key === row.key) === row));

  function hold(delivery, reason) {
    state.webhookBacklog.mustQueue ||= reason !== 'ordered';
    backlog.push({ ...delivery, source: 'backlog' });
  }

  function send(delivery) {
    const { isOpen } = state.breaker;
    const attempt = { ...delivery, start: now, end: now + delivery.durationMs, isOpen, paused: state.webhook.paused };
    attempt.others = sends.filter(({ isOver }) => !isOver).length;
    attempt.isAccepted = delivery.failures-- === 0;
    sends.push(attempt);
    delivery.isSending = true;
    noteStart(state, delivery, now);
    at(attempt.end, () => {
      [attempt.isOver, delivery.isSending] = [true, false];
      noteEnd(state, delivery);
      state.breaker.observe(attempt.isAccepted ? 'accepted' : 'unavailable', now, isOpen);
      if (attempt.isAccepted && delivery.source === 'backlog') backlog.splice(backlog.indexOf(delivery), 1);
      if (!attempt.isAccepted && delivery.source === 'kafka') memory.push(delivery);
    });
  }

  function startDueWork() {
    for (let next; (next = firstReady() ?? memory[0]);) {
      const decision = decide(state, next, now);
      if (decision.action === 'wait') {
        if (decision.isRateLimited && !rateTimer) at(nextSendAt(state, now), () => (rateTimer = false));
        rateTimer ||= decision.isRateLimited;
        return;
      }
      if (next.source === 'kafka') memory.shift();
      if (decision.action === 'hold') hold(next, decision.reason);
      else send(next);
      if (backlog.length === 0) state.webhookBacklog.mustQueue = false;
    }
    state.webhookBacklog.mustQueue = false;
  }

  function play({ what, body, ...fields }, number) {
    if (what === 'open') state.breaker.open(now + 1000);
    else if (what === 'fall behind') state.webhookBacklog.mustQueue = true;
    else if (what !== 'arrive') state.webhook.paused = what === 'pause';
    else {
      const delivery = { ...fields, number, source: 'kafka', item: { body: BODIES[body] } };
      const decision = decide(state, delivery, now);
      if (decision.action === 'hold') hold(delivery, decision.reason);
      else memory.push(delivery);
    }
  }

  let time = 0;
  steps.forEach((step, number) => at((time += step.gap), () => play(step, number)));
  at(time, () => (state.webhook.paused = false));
  // An hour is more than the lowest rate and the longest waits between probes need.
  while (now < 3_600_000 && timers.length + memory.length + backlog.length > 0) {
    const timer = timers[0]?.time <= now + CHECK_MS ? timers.shift() : undefined;
    now = timer?.time ?? now + CHECK_MS;
    timer?.run();
    startDueWork();
  }
  return { sends, state };
}

const always = (check) =>
  fc.assert(
    fc.property(scenarios, (scenario) => check(simulate(scenario), scenario)),
    { seed: 1, numRuns: 100 },
  );

test('it never sends over the concurrency, during a pause, or beside a probe', () =>
  always(({ sends }, { max_concurrency }) => {
    const wrong = sends.filter(({ others, paused, isOpen }) => paused || others >= (isOpen ? 1 : max_concurrency));
    expect(wrong.map(({ number }) => number)).toEqual([]);
  }));

test('no second holds more than the rate and its slack', () =>
  always(({ sends }, { rate_limit }) => {
    const counts = sends.map((first) =>
      sends.filter(({ start }) => start >= first.start && start < first.start + 1000),
    );
    expect(Math.max(...counts.map(({ length }) => length))).toBeLessThanOrEqual(
      Math.ceil((rate_limit ?? Infinity) * 1.01),
    );
  }));

test('a delivery never starts before the earlier ones of its key were accepted', () =>
  always(({ sends }) => {
    const keyed = sends.filter(({ key }) => key);
    const overtakes = (later) =>
      keyed.some(({ key, number, end }) => key === later.key && number < later.number && end > later.start);
    expect(keyed.filter(overtakes).map(({ number }) => number)).toEqual([]);
  }));

test('nothing is stuck: every delivery is accepted in the end, and once only', () =>
  always(({ sends, state }, { steps }) => {
    const accepted = sends.filter(({ isAccepted }) => isAccepted).map(({ number }) => number);
    expect(accepted.sort((a, b) => a - b)).toEqual(steps.flatMap(({ what }, n) => (what === 'arrive' ? n : [])));
    expect([state.inFlight, state.bytesInFlight]).toEqual([0, 0]);
  }));

test('timers that fire late do not lower the rate', () => {
  const state = stateOf({ max_concurrency: 10_000, rate_limit: 2000 });
  const delivery = { source: 'backlog' };
  for (let now = 0; now < 1000; now += 3) {
    while (decide(state, delivery, now).action === 'send') noteStart(state, delivery, now);
  }
  expect(state.inFlight).toBe(1999);
});
