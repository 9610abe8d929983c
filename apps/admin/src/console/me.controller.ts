import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller, Endpoint } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { SCOPES } from '@postern/database';
import { nameSchemas } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { z } from 'zod';

const meView = z.object({
  tenant: z.object({ id: z.string(), name: z.string() }).describe('The tenant that calls with this key act on.'),
  scopes: z.array(z.enum(SCOPES)).readonly(),
  operator: z.boolean(),
  portal: z.object({ name: z.string(), color: z.string().optional() }).optional().describe('Only for a portal token.'),
});

nameSchemas({ Me: meView });

@ApiTags('API keys')
@Controller('v1/me')
export class MeController {
  constructor(
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  @Endpoint('GET', '', {
    access: 'any key',
    summary: 'Say whose key this is, and what it may do',
    answer: meView,
    portal: true,
  })
  async get(@CurrentCaller() { tenantId, scopes, isOperator, portal }: Caller): Promise<z.output<typeof meView>> {
    // A rename reaches the cache a moment late, and the console asks right after one.
    await this.catalog.sync();
    const name = this.catalog.tenants.get(tenantId)?.name ?? tenantId;
    const { portal_name, portal_color } = this.settings.values;
    return {
      tenant: { id: tenantId, name },
      scopes,
      operator: isOperator,
      portal: portal && { name: portal_name, color: portal_color },
    };
  }
}
