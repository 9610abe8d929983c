import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InstallationStore } from '@postern/database';
import { DEFAULT_TENANT, randomId } from '@postern/domain';
import { retryWhileUnavailable, Settings } from '@postern/runtime';
import { ownerOfKey } from './keys';

/** Release 0.2.0 gave such keys to the default tenant of every installation, so they do not show whose they are. */
export function isAmbiguousKey(key: string): boolean {
  const owner = ownerOfKey(key);
  return owner?.tenant_id === DEFAULT_TENANT && !owner.nonce.includes('_');
}

/** Marks this installation's objects, and tells them from those of others that share the bucket. */
@Injectable()
export class Ownership implements OnModuleInit {
  private id = '';

  constructor(
    private readonly installation: InstallationStore,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    this.id = await retryWhileUnavailable(() => this.installation.id());
  }

  /** The nonce is part of each key of an email's objects, so it carries the installation's id into all of them. */
  newNonce(): string {
    return `${randomId()}_${this.id}`;
  }

  /** Gives a test that holds only for keys which this installation is sure to have written. */
  async keyFilter(): Promise<(key: string) => boolean> {
    if (this.settings.values.s3_bucket_exclusive) return (key) => ownerOfKey(key) !== undefined;
    // A key from release 0.2.0 has no mark, but that release gave each tenant a random id, except the default one.
    const tenants = new Set(await this.installation.unmarkedTenants());
    // Under that release, a home's own S3 server held that home's objects alone.
    const isOwnServer = this.settings.values.s3_local_dir && (await this.installation.wroteUnmarkedObjects());
    if (!isOwnServer) tenants.delete(DEFAULT_TENANT);
    return (key) => {
      const owner = ownerOfKey(key);
      if (!owner) return false;
      const [, mark] = owner.nonce.split('_');
      return mark ? mark === this.id : tenants.has(owner.tenant_id);
    };
  }
}
