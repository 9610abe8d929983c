import { S3RequestPresigner } from '@aws-sdk/s3-request-presigner';
import { Injectable } from '@nestjs/common';
import { type Attachment, MINUTE, SECOND, Unavailable } from '@postern/domain';
import { Settings } from '@postern/runtime';
import contentDisposition from 'content-disposition';
import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { locateBucket } from './bucket';
import { attachmentKey, type Owner } from './keys';
import { ObjectStore } from './object-store';

const VALID_SECONDS = 900;
/** How often credentials that are about to expire are asked for again. */
const RENEWAL_MS = MINUTE;
/** An email may have 1,000 files. Signing this many takes a few milliseconds. */
const URLS_PER_TURN = 32;
/** Under this path, Postern's own port passes downloads on to the local S3 server. */
export const DOWNLOADS_PATH = '/downloads';
/** Types that no browser runs as a page. Any other is served as bare bytes. */
const SAFE_TYPES = /^(application\/(pdf|zip)|image\/(png|jpeg|gif|webp)|text\/(plain|csv|calendar))$/;

export type Download = Attachment & { download_url: string };

/** Presigns download URLs. No request to S3 is made. */
@Injectable()
export class Downloads {
  // One presigner, used again and again, costs a tenth of what getSignedUrl does.
  private readonly presigner: S3RequestPresigner;
  /** The bucket's address as S3 will see it in the request. */
  private signedBase?: string;
  /** The address that the receiver is given instead, where Postern passes downloads on. */
  private readonly publicBase?: string;
  private renewal?: { at: number; done: Promise<unknown> };

  constructor(
    private readonly settings: Settings,
    private readonly store: ObjectStore,
  ) {
    const { s3_public_url, s3_local_dir, s3_bucket } = settings.values;
    const { region, sha256 } = store.client.config;
    this.presigner = new S3RequestPresigner({ credentials: () => this.lastingCredentials(), region, sha256 });
    if (s3_local_dir) this.publicBase = `${settings.publicUrl}${DOWNLOADS_PATH}/`;
    else if (s3_public_url) this.signedBase = `${s3_public_url}/${s3_bucket}/`;
  }

  async sign(owner: Owner, attachments: Attachment[]): Promise<Download[]> {
    const downloads: Download[] = [];
    for (const [index, attachment] of attachments.entries()) {
      if (index > 0 && index % URLS_PER_TURN === 0) await setImmediate();
      downloads.push({ ...attachment, download_url: await this.urlOf(owner, attachment) });
    }
    return downloads;
  }

  async urlOf(owner: Owner, { id, file_name, content_type }: Attachment): Promise<string> {
    const key = attachmentKey(owner, id);
    const { client } = this.store;
    this.signedBase ??= (await locateBucket(client, this.settings.values.s3_bucket).catch(throwUnavailable)).href;
    const { protocol, hostname, host, pathname } = new URL(this.signedBase + key);
    const query = {
      'response-content-disposition': contentDisposition(file_name, {
        fallback: file_name.replace(/[^ -~]|[%"\\]/g, '_'),
      }),
      'response-content-type': SAFE_TYPES.test(content_type) ? content_type : 'application/octet-stream',
      // S3 ignores it. It makes each URL new, even within the second that a signature is dated to.
      'x-nonce': randomUUID().slice(0, 8),
    };
    const request = { method: 'GET', protocol, hostname, path: pathname, headers: { host }, query };
    const signed = await this.presigner.presign(request, { expiresIn: VALID_SECONDS }).catch(throwUnavailable);
    const pairs = Object.entries(signed.query ?? {}).map(([name, value]) => `${name}=${escapeStrictly(String(value))}`);
    return `${this.publicBase ?? this.signedBase}${key}?${pairs.join('&')}`;
  }

  /** A URL ends with the credentials that signed it, and the SDK by itself renews them only in their last minutes. */
  private async lastingCredentials() {
    const { credentials } = this.store.client.config;
    const present = await credentials();
    if (!present.expiration || present.expiration.getTime() - Date.now() > VALID_SECONDS * SECOND) return present;
    const at = performance.now();
    if (!this.renewal || at - this.renewal.at > RENEWAL_MS)
      this.renewal = { at, done: credentials({ forceRefresh: true }) };
    await this.renewal.done.catch((error: unknown) => {
      this.renewal = undefined;
      throw error;
    });
    return credentials();
  }
}

/** Signing needs credentials, whose source may be down. */
function throwUnavailable(error: unknown): never {
  throw new Unavailable('S3', error);
}

/** Escapes the same characters as the signature does, so that no client changes the URL by normalising it. */
function escapeStrictly(value: string): string {
  return encodeURIComponent(value).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}
