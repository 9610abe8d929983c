import { Injectable } from '@nestjs/common';
import { type Caller, hashKey } from '@postern/api';
import { ApiKeyRow, type Scope, SCOPES } from '@postern/database';
import { label, Refusal } from '@postern/domain';
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { timestamp } from '../resources/paging';
import { Resource } from '../resources/resource';

const scopes = z.array(z.enum(SCOPES)).min(1);

export const keyInput = z.strictObject({ name: label, scopes: scopes.default([...SCOPES]) });
export const keyChange = z.strictObject({ name: label, scopes }).partial();
export const keyView = z.object({ id: z.string(), name: z.string(), scopes, hint: z.string(), created_at: timestamp });

export type KeyInput = z.output<typeof keyInput>;
type KeyView = z.output<typeof keyView>;

@Injectable()
export class ApiKeys extends Resource<ApiKeyRow, KeyView> {
  constructor() {
    super(ApiKeyRow, 'API key');
  }

  present(row: ApiKeyRow): KeyView {
    return keyView.parse(row);
  }

  async create(caller: Caller, input: KeyInput): Promise<KeyView & { key: string }> {
    checkGrant(caller, input.scopes);
    const key = `pk_${randomBytes(24).toString('hex')}`;
    return {
      ...(await this.insert({ ...this.identity(caller.tenantId), ...input, hash: hashKey(key), hint: key.slice(-4) })),
      key,
    };
  }

  update(caller: Caller, id: string, change: Partial<KeyInput>): Promise<KeyView> {
    checkGrant(caller, change.scopes ?? []);
    return this.modify(caller.tenantId, id, () => change);
  }
}

function checkGrant(caller: Caller, wanted: Scope[]): void {
  const beyond = wanted.filter((scope) => !caller.scopes.includes(scope));
  if (beyond.length > 0)
    throw new Refusal('forbidden', `scopes: a key cannot grant what it lacks: ${beyond.join(', ')}.`);
}
