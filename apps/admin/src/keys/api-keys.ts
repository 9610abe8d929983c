import { Injectable } from '@nestjs/common';
import { type Caller, hashKey, lacksScope, seedOf, unknownKey } from '@postern/api';
import { ApiKeyRow, ApiKeyStore, type Scope, SCOPES } from '@postern/database';
import { ALL_TENANTS, label, nameSchemas, Refusal } from '@postern/domain';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { asOwner } from '../resources/all-tenants';
import { timestamp } from '../resources/paging';
import { Resource } from '../resources/resource';

const scopes = z.array(z.enum(SCOPES)).min(1);

const allTenants = z
  .boolean()
  .describe('Its scopes hold in whichever tenant a call names. Only the operator makes these.');

export const keyInput = z.strictObject({
  name: label,
  scopes: scopes.default([...SCOPES]),
  all_tenants: allTenants.optional(),
});
export const keyChange = z.strictObject({ name: label, scopes }).partial();
export const keyView = z.object({
  id: z.string(),
  name: z.string(),
  scopes,
  all_tenants: allTenants,
  hint: z.string(),
  made_by: z.string().nullable().describe('The key that made it. Revoking or narrowing that key reaches this one.'),
  created_at: timestamp,
});
export const keyWithSecret = keyView.extend({ key: z.string().describe('Shown this once.') });

nameSchemas({ ApiKeyInput: keyInput, ApiKeyChange: keyChange, ApiKey: keyView, ApiKeyWithSecret: keyWithSecret });

export type KeyInput = z.output<typeof keyInput>;
type KeyView = z.output<typeof keyView>;
type KeyWithSecret = z.output<typeof keyWithSecret>;

/** No key has a scope that its maker lacks, and none outlives its maker. */
@Injectable()
export class ApiKeys extends Resource<ApiKeyRow, KeyView> {
  constructor(private readonly store: ApiKeyStore) {
    super(ApiKeyRow, 'API key');
  }

  present(row: ApiKeyRow): KeyView {
    return keyView.parse({ ...(row as object), all_tenants: row.tenant_id === ALL_TENANTS });
  }

  async create(caller: Caller, { all_tenants, ...input }: KeyInput): Promise<KeyWithSecret> {
    const { key, ...stored } = newSecret(caller);
    const row = {
      ...this.identity(asOwner(caller, all_tenants)),
      ...input,
      ...stored,
      made_by: caller.keyId ?? null,
      session_epoch: 0,
    };
    return { ...(await this.insert(row, (manager) => checkGrant(manager, caller, input.scopes))), key };
  }

  update(caller: Caller, id: string, change: Partial<KeyInput>): Promise<KeyView> {
    return this.config.change(caller.tenantId, async (manager) => {
      const row = await this.changeable(manager, caller, id);
      if (change.scopes) {
        await checkGrant(manager, caller, change.scopes);
        await checkMaker(manager, row, change.scopes);
        await this.store.narrowDescendants(id, change.scopes, manager);
      }
      await manager.save(Object.assign(row, change));
      if (beyond(row.scopes, ['read', 'manage'])) await this.store.endSessions(id, manager);
      return this.present(row);
    });
  }

  /** The caller learns the new secret, so the key must be one that ends with the caller's own. */
  rotate(caller: Caller, id: string): Promise<KeyWithSecret> {
    const { key, ...stored } = newSecret(caller);
    // As a creation, because the old secret must not end while the new one is sure to go unanswered.
    return this.config.create(caller.tenantId, async (manager) => {
      const row = await this.changeable(manager, caller, id);
      if (caller.keyId && !(await this.store.descendsFrom(id, caller.keyId, manager))) {
        throw new Refusal(
          'forbidden',
          "id: a key can rotate only itself and the keys that it made. Use that key, its maker or the operator's key.",
        );
      }
      return { ...this.present(await manager.save(Object.assign(row, stored))), key };
    });
  }

  /** Postgres deletes the keys that it made. */
  override async delete(caller: Caller, id: string): Promise<void> {
    await this.config.change(caller.tenantId, async (manager) =>
      manager.remove(await this.changeable(manager, caller, id)),
    );
  }

  private async changeable(manager: EntityManager, caller: Caller, id: string): Promise<ApiKeyRow> {
    const own = await currentScopes(manager, caller);
    const row = await this.findToChange(manager, caller, id);
    const lacking = beyond(own, row.scopes);
    if (lacking)
      throw new Refusal('forbidden', `id: a key cannot change or revoke one with a scope that it lacks: ${lacking}.`);
    return row;
  }
}

function newSecret(caller: Caller): Pick<ApiKeyRow, 'hash' | 'hint'> & { key: string } {
  const key = `pk_${seedOf(caller).secret(24).toString('hex')}`;
  return { key, hash: hashKey(key), hint: key.slice(-4) };
}

const beyond = (held: readonly Scope[], wanted: Scope[]) => wanted.filter((scope) => !held.includes(scope)).join(', ');

/** The gate went by a cache. This reads the caller's key under the lock that a revocation takes too. */
async function currentScopes(manager: EntityManager, { keyHash, isOperator }: Caller): Promise<readonly Scope[]> {
  if (isOperator) return SCOPES;
  const own = keyHash && (await manager.findOneBy(ApiKeyRow, { hash: keyHash }));
  if (!own) throw unknownKey();
  if (!own.scopes.includes('manage')) throw lacksScope('manage');
  return own.scopes;
}

async function checkGrant(manager: EntityManager, caller: Caller, wanted: Scope[]): Promise<void> {
  const lacking = beyond(await currentScopes(manager, caller), wanted);
  if (lacking) throw new Refusal('forbidden', `scopes: a key cannot grant what it lacks: ${lacking}.`);
}

async function checkMaker(manager: EntityManager, { made_by }: ApiKeyRow, wanted: Scope[]): Promise<void> {
  const lacking = made_by && beyond((await manager.findOneByOrFail(ApiKeyRow, { id: made_by })).scopes, wanted);
  if (lacking)
    throw new Refusal('conflict', `scopes: key ${made_by} made this one, and lacks ${lacking}. Widen that key first.`);
}
