import { readFileSync } from 'node:fs';
import { verifyMailland, verifySendhq, verifyStandard } from './verify.mjs';

for (const line of readFileSync(0, 'utf8').split('\n').slice(0, -1)) {
  const [profile, now, secret, base64, ...headers] = line.split('\t');
  const [signature, id, time] = headers.map((value) => value || undefined);
  const body = Buffer.from(base64, 'base64');
  try {
    if (profile === 'mailland') console.log(verifyMailland(secret, body, signature, Number(now)));
    else if (profile === 'sendhq') console.log(verifySendhq(secret, body, signature));
    else console.log(verifyStandard(secret, body, id, time, signature, Number(now)));
  } catch (error) {
    if (secret) throw error;
    console.log(false);
  }
}
