import { startStack } from '@postern/stack';
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { cleanEnv } from './system/service-process';

const postern = usePostern();

test('a home that is restored from an archive goes on with its mail, backlog and retries', async () => {
  const tenant = await postern.tenant();
  const mailbox = await tenant.mailbox();
  const failing = await tenant.webhook({ retry_schedule: [5] }, () => 500);
  await tenant.post(`/v1/webhooks/${mailbox.id}/pause`);
  const raw = message({ file: { name: 'a.pdf', content: Buffer.from('%PDF kept') } });
  const { id } = await postern.sendMail(`help@${tenant.domain}`, raw);
  await tenant.deliveries('status=held');
  const eventId = await tenant.publish();
  await failing.receiver.received();

  await postern.process().stop();
  await postern.stack.stop();
  const { home, env } = postern;
  const archive = execFileSync('tar', ['-czSf', '-', '-C', home, '.'], { maxBuffer: Infinity });
  rmSync(home, { recursive: true });
  execFileSync('mkdir', ['-m', '700', home]);
  execFileSync('tar', ['-xzpf', '-', '-C', home], { input: archive });
  postern.stack = await startStack({ env: { ...cleanEnv(), ...env, POSTERN_HOME: home }, progress: () => undefined });
  await postern.process().start();

  const [, retry] = await failing.receiver.received(2);
  expect([retry.json.event_id, retry.headers['x-mlnd-attempt']]).toEqual([eventId, '2']);
  await tenant.post(`/v1/webhooks/${mailbox.id}/resume`);
  const [{ json }] = await mailbox.receiver.received();
  expect(await (await fetch(json.data.email.attachments[0].download_url)).text()).toBe('%PDF kept');
  expect(await (await tenant.fetch('GET', `${EMAILS}/${id}/raw`)).text()).toBe(raw);
});
