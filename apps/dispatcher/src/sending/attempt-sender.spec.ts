import { AttemptSender } from './attempt-sender';
import { EmailErased } from './erasures';

afterEach(() => jest.useRealTimers());

test('mail that is erased while its body waits to be made is cancelled, and not sent', async () => {
  jest.useFakeTimers();
  let isErased = false;
  const erasures = { check: () => (isErased ? Promise.reject(new EmailErased()) : Promise.resolve()) };
  const bodies = {
    async render() {
      jest.advanceTimersByTime(1000);
      isErased = true;
      return Buffer.from('{}');
    },
  };
  const [send, drop] = [jest.fn(async () => ({ verdict: 'accepted' })), jest.fn()];
  const vault = { open: () => ({ secret: 'secret', retired: [], headers: {} }) };
  const sender = new AttemptSender({ of: () => ({ send }) }, { drop, attempted: jest.fn() }, vault, bodies, erasures);
  const queued = { item: { email_id: 'email' }, partition: {} };

  await sender.deliver(queued, { webhook: { id: 'id', profile: 'mailland' }, observe() {}, end() {} }, () => undefined);

  expect(send).not.toHaveBeenCalled();
  expect(drop).toHaveBeenCalledWith(queued, 'cancelled');
});
