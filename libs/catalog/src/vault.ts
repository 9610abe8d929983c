import { Injectable } from '@nestjs/common';
import type { WebhookRow } from '@postern/database';
import { type Credentials, Unavailable } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const FORMAT = 1;
const [KEY_ID_AT, IV_AT, TAG_AT, TEXT_AT] = [1, 9, 21, 37];

/** In SQL, the id of the key that a webhook's credentials are sealed with. */
export const SEALED_WITH = `encode(substring(credentials FROM ${KEY_ID_AT + 1} FOR ${IV_AT - KEY_ID_AT}), 'hex')`;

const idOf = (key: Buffer) =>
  createHmac('sha256', key)
    .update('key id')
    .digest()
    .toString('hex', 0, IV_AT - KEY_ID_AT);

/**
 * Seals a webhook's credentials with AES-256-GCM: format, key id, IV, tag, then the text. The webhook's id is
 * authenticated too, so a sealed value cannot be moved to another row.
 */
@Injectable()
export class Vault {
  /** The id of POSTERN_ENCRYPTION_KEY. */
  readonly ownKeyId: string;
  /** The key that seals. It is a retired one for as long as some process lacks the new one. */
  activeKeyId: string;
  private readonly keys: Map<string, Buffer>;
  private readonly opened = new WeakMap<Buffer, Credentials>();

  constructor(settings: Settings) {
    const own = Buffer.from(settings.require('encryption_key'), 'base64');
    const retired = settings.values.retired_encryption_keys.map((key) => Buffer.from(key, 'base64'));
    this.keys = new Map([own, ...retired].map((key) => [idOf(key), key]));
    this.activeKeyId = this.ownKeyId = idOf(own);
  }

  get keyIds(): string[] {
    return [...this.keys.keys()];
  }

  seal(webhookId: string, credentials: Credentials): Buffer {
    const iv = randomBytes(TAG_AT - IV_AT);
    const cipher = createCipheriv('aes-256-gcm', this.key(this.activeKeyId), iv).setAAD(Buffer.from(webhookId));
    const text = Buffer.concat([cipher.update(JSON.stringify(credentials)), cipher.final()]);
    return Buffer.concat([Buffer.of(FORMAT), Buffer.from(this.activeKeyId, 'hex'), iv, cipher.getAuthTag(), text]);
  }

  open({ id, credentials: sealed }: Pick<WebhookRow, 'id' | 'credentials'>): Credentials {
    let credentials = this.opened.get(sealed);
    if (!credentials) {
      const key = this.key(sealed.toString('hex', KEY_ID_AT, IV_AT));
      const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(IV_AT, TAG_AT));
      decipher.setAAD(Buffer.from(id)).setAuthTag(sealed.subarray(TAG_AT, TEXT_AT));
      const text = Buffer.concat([decipher.update(sealed.subarray(TEXT_AT)), decipher.final()]);
      this.opened.set(sealed, (credentials = JSON.parse(text.toString()) as Credentials));
    }
    return credentials;
  }

  /** Unavailable, so that deliveries wait for a process that has the key, and use no attempt. */
  private key(id: string): Buffer {
    const key = this.keys.get(id);
    if (!key) throw new Unavailable('The encryption key', 'restart this process with the new POSTERN_ENCRYPTION_KEY');
    return key;
  }
}
