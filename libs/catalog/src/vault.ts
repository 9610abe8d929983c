import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Database, type WebhookRow } from '@postern/database';
import type { Credentials } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const FORMAT = 1;
const [KEY_ID_AT, IV_AT, TAG_AT, TEXT_AT] = [1, 9, 21, 37];

/**
 * Seals a webhook's credentials with AES-256-GCM: format, key id, IV, tag, then the text. The webhook's id is
 * authenticated too, so a sealed value cannot be moved to another row.
 */
@Injectable()
export class Vault implements OnModuleInit {
  private readonly key: Buffer;
  private readonly keyId: Buffer;
  private readonly opened = new WeakMap<Buffer, Credentials>();

  constructor(
    settings: Settings,
    private readonly database: Database,
  ) {
    this.key = Buffer.from(settings.require('encryption_key'), 'base64');
    this.keyId = createHmac('sha256', this.key)
      .update('key id')
      .digest()
      .subarray(0, IV_AT - KEY_ID_AT);
  }

  async onModuleInit(): Promise<void> {
    await this.database.pin(
      'encryption_key',
      this.keyId.toString('hex'),
      () => "POSTERN_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with.",
    );
  }

  seal(webhookId: string, credentials: Credentials): Buffer {
    const iv = randomBytes(TAG_AT - IV_AT);
    const cipher = createCipheriv('aes-256-gcm', this.key, iv).setAAD(Buffer.from(webhookId));
    const text = Buffer.concat([cipher.update(JSON.stringify(credentials)), cipher.final()]);
    return Buffer.concat([Buffer.of(FORMAT), this.keyId, iv, cipher.getAuthTag(), text]);
  }

  open({ id, credentials: sealed }: Pick<WebhookRow, 'id' | 'credentials'>): Credentials {
    let credentials = this.opened.get(sealed);
    if (!credentials) {
      const decipher = createDecipheriv('aes-256-gcm', this.key, sealed.subarray(IV_AT, TAG_AT));
      decipher.setAAD(Buffer.from(id)).setAuthTag(sealed.subarray(TAG_AT, TEXT_AT));
      const text = Buffer.concat([decipher.update(sealed.subarray(TEXT_AT)), decipher.final()]);
      this.opened.set(sealed, (credentials = JSON.parse(text.toString()) as Credentials));
    }
    return credentials;
  }
}
