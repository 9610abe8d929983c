import { httpTarget } from '@postern/destinations';
import {
  destinationInput,
  destinationSettings,
  isReservedHeader,
  label,
  nameSchemas,
  PROFILE_NAMES,
  subscription,
} from '@postern/domain';
import { z } from 'zod';
import { timestamp } from '../resources/paging';
import { accessOptions, accessView } from './access-schemas';
import { ownSecret, SHAPING_DEFAULTS, shapingOptions, shapingView } from './shaping-schemas';

const DAY_SECONDS = 86_400;

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'must be a header name, with no colon or space')
  .refine((name) => !isReservedHeader(name), 'is set by Postern and cannot be replaced');

const headers = z
  .record(
    headerName,
    z
      .string()
      .trim()
      .max(4096)
      .regex(/^[\t -~]*$/, 'must be printable ASCII'),
  )
  .refine((all) => Object.keys(all).length <= 20, 'takes at most 20 headers')
  .describe('Sent with every request. They are encrypted at rest, and only their names are shown again.');

const options = z.strictObject({
  ...httpTarget.shape,
  name: label.nullable(),
  event_types: z.array(subscription).max(200).describe('Exact names, prefix.* or *.'),
  profile: z.enum(PROFILE_NAMES),
  ...shapingOptions,
  retry_schedule: z
    .array(
      z
        .number()
        .min(0)
        .max(3 * DAY_SECONDS),
    )
    .max(50)
    .nullable()
    .describe("Seconds to wait after each failure, in place of the profile's."),
  timeout_seconds: z.number().min(0.1).max(120),
  max_concurrency: z.int().min(1).max(1000),
  rate_limit: z.number().min(0.001).max(100_000).nullable().describe('Requests a second.'),
  ordered: z.boolean().describe('Events with the same ordering_key go one at a time, in the order accepted.'),
  circuit_breaker: z.boolean(),
  loop_guard: z
    .strictObject({
      max_events: z.int().min(1).max(1000),
      window_seconds: z
        .int()
        .min(1)
        .max(7 * DAY_SECONDS),
    })
    .nullable()
    .describe('Holds deliveries past this many for one correspondent, until a person releases or cancels them.'),
});

export const DEFAULTS: Omit<z.output<typeof options>, 'url'> = {
  ...SHAPING_DEFAULTS,
  name: null,
  event_types: [],
  profile: 'mailland',
  retry_schedule: null,
  timeout_seconds: 15,
  max_concurrency: 32,
  rate_limit: null,
  ordered: false,
  circuit_breaker: true,
  loop_guard: null,
};

const allTenants = z.boolean().describe("It gets every tenant's notices. Only the operator makes these.");

export const webhookChange = options
  .extend({ headers: headers.nullable(), destination: destinationInput.nullable().describe('In place of url.') })
  .extend(accessOptions)
  .partial();
export const webhookInput = webhookChange.extend({ secret: ownSecret.optional(), all_tenants: allTenants.optional() });

export const webhookView = z.object({
  id: z.string(),
  ...options.shape,
  destination: destinationSettings.nullable().describe('Where it is set, url only describes it.'),
  ...shapingView,
  ...accessView,
  all_tenants: allTenants,
  header_names: z.array(z.string()),
  paused: z.boolean(),
  old_secret_expires_at: timestamp.nullable().describe('Set while a secret from before a rotation still signs.'),
  unhealthy_since: timestamp.nullable().describe('Set while the circuit breaker is open.'),
  created_at: timestamp,
  updated_at: timestamp,
});

export const rotation = z.strictObject({
  secret: ownSecret.optional(),
  overlap_seconds: z
    .int()
    .min(0)
    .max(30 * DAY_SECONDS)
    .default(DAY_SECONDS)
    .describe('How long the old secret still signs.'),
});

nameSchemas({
  LoopGuard: options.shape.loop_guard.unwrap(),
  WebhookInput: webhookInput,
  WebhookChange: webhookChange,
  Webhook: webhookView,
  SecretRotation: rotation,
});

export type WebhookInput = z.output<typeof webhookInput>;
export type WebhookChange = z.output<typeof webhookChange>;
export type WebhookView = z.output<typeof webhookView>;
export type Rotation = z.output<typeof rotation>;
