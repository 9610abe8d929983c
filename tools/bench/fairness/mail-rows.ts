import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { ROUTES } from '../../harness/client';
import { range } from '../tenants';
import type { Row } from './scene';

const HANGING_DOMAIN = 'hangs.test';
const SENDERS = 8;

export const MAIL_ROWS: Row[] = [
  {
    name: '4,000 mails come from domains whose DNS hangs',
    quietly: (quiet) => quiet.sendMail(),
    prepare: ({ quiet, busy }) => Promise.all([quiet.takeMail(), busy.takeMail()]),
    async act({ rig, busy, scaled }) {
      rig.dns.break(HANGING_DOMAIN, 'silence');
      const sendShare = async (sender: number) => {
        for (const index of range(scaled(4000 / SENDERS)))
          await busy.sendMail({ from: `ada@s${sender}-${index}.${HANGING_DOMAIN}` });
      };
      await Promise.all(range(SENDERS).map(sendShare));
      await sleep(scaled(10) * SECOND);
      // Each would otherwise wait out its look-ups, which takes minutes in all.
      rig.dns.break(HANGING_DOMAIN, 'servfail');
    },
  },
  {
    name: '34 slow patterns meet a dry run, and a mail for 1,000 long recipients',
    quietly: (quiet) => Promise.all([quiet.send(1), quiet.sendMail()]),
    async prepare({ quiet, busy }) {
      await Promise.all([quiet.takeMail(), busy.takeMail(), busy.addWebhooks(1)]);
      const actions = [{ type: 'webhook', webhook_id: busy.webhookIds[0] }];
      for (const index of range(34)) {
        const recipient = { regex: `[ab]*a[ab]{20}(.?){140}x${index % 10}` };
        await busy.client.post(ROUTES, { name: `Slow ${index}`, match: { recipient }, actions });
      }
    },
    async act({ busy, scaled }) {
      const to = range(1000).map((index) => `${'ab'.repeat(110)}-${index}@${busy.domain}`);
      // Matching them all takes minutes, so the row watches the start, and the mail does not count as owed.
      const dryRun = busy.client.post(`${ROUTES}/dry-run`, { to: to.slice(0, 100) });
      const watching = sleep(Math.max(scaled(15), 5) * SECOND);
      await Promise.race([watching, Promise.all([dryRun, busy.sendMail({ to, isOwed: false }), watching])]);
    },
  },
];
