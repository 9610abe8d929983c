import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { EncryptionKeyStore } from '@postern/database';
import { randomId, SECOND } from '@postern/domain';
import { repeatEvery, Health, logger, retryWhileUnavailable, SetupError, withTimeout } from '@postern/runtime';
import { Vault } from './vault';

const TICK_MS = SECOND;
/** After a start, an outage or a change of key, the other processes get this many ticks to catch up. */
const SETTLING_TICKS = 3;
/** A process with one key has nothing to learn, and must only be heard before it counts as silent. */
const ONE_KEY_MS = 5 * SECOND;
const BATCH = 500;

/**
 * Moves the installation to a new encryption key. Each process that opens secrets says in Postgres which key it was
 * given. The new one starts to seal only when all have it, so one rolling deploy is enough.
 */
@Injectable()
export class KeyRotation implements OnModuleInit, OnModuleDestroy {
  private readonly id = randomId();
  private readonly stopping = new AbortController();
  private ticking?: Promise<void>;
  private steadyTicks = 0;
  private announcedAt = -Infinity;
  private saidDone = false;

  constructor(
    private readonly vault: Vault,
    private readonly store: EncryptionKeyStore,
    health: Health,
  ) {
    health.watch('encryption_key', () => vault.keyIds.includes(vault.activeKeyId));
  }

  async onModuleInit(): Promise<void> {
    await retryWhileUnavailable(() => this.checkKeys());
    this.ticking = repeatEvery(TICK_MS, this.stopping.signal, () =>
      this.tick().catch((error: unknown) => {
        this.steadyTicks = 0;
        throw error;
      }),
    );
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await withTimeout(2 * SECOND, 'Postgres', this.withdraw()).catch(() => undefined);
  }

  private async checkKeys(): Promise<void> {
    await this.store.activateIfFirst(this.vault.ownKeyId);
    await this.announce();
    const { keyIds, activeKeyId } = this.vault;
    if (keyIds.includes(activeKeyId) && (await this.store.sealedWithOtherKeys(keyIds, 1)).length === 0) return;
    await this.withdraw();
    throw new SetupError(
      "POSTERN_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with. " +
        'Set that key, or while changing keys, put it in POSTERN_RETIRED_ENCRYPTION_KEYS.',
    );
  }

  private async announce(): Promise<void> {
    const active = await this.store.announceHolder(this.id, this.vault.ownKeyId);
    this.announcedAt = performance.now();
    if (!active || active === this.vault.activeKeyId) return;
    this.vault.activeKeyId = active;
    this.steadyTicks = 0;
  }

  private async withdraw(): Promise<void> {
    await this.ticking;
    await this.store.deleteHolder(this.id);
  }

  private async tick(): Promise<void> {
    const isRotating = this.vault.keyIds.length > 1;
    if (!isRotating && this.steadyTicks >= SETTLING_TICKS && performance.now() - this.announcedAt < ONE_KEY_MS) return;
    await this.announce();
    if (++this.steadyTicks < SETTLING_TICKS) return;
    const { activeKeyId, ownKeyId } = this.vault;
    if (isRotating || this.steadyTicks === SETTLING_TICKS) await this.store.deleteSilentHolders();
    if (!isRotating) return;
    if (activeKeyId !== ownKeyId) await this.store.activateIfHeldByAll(ownKeyId);
    else if ((await this.reseal()) === 0 && !this.saidDone) {
      this.saidDone = true;
      logger.info('Every secret is sealed with POSTERN_ENCRYPTION_KEY. The retired keys can go.');
    }
  }

  private async reseal(): Promise<number> {
    const stale = await this.store.sealedWithOtherKeys([this.vault.ownKeyId], BATCH);
    if (stale.length > 0) await this.store.reseal(stale, (row) => this.vault.seal(row.id, this.vault.open(row)));
    return stale.length;
  }
}
