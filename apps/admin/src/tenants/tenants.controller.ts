import { Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id, jsonOf, Param, Query } from '@postern/api';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { WithJsonText } from '../resources/json-text';
import { pageOf, type PageQuery, pageQuery } from '../resources/paging';
import {
  asWritten,
  type TenantChange,
  tenantChange,
  tenantId,
  type TenantInput,
  tenantInput,
  Tenants,
  tenantView,
} from './tenants';

@ApiTags('Tenants')
@Controller('v1/tenants')
@WithJsonText('metadata')
export class TenantsController {
  constructor(private readonly tenants: Tenants) {}

  @Endpoint('POST', '', { access: 'operator', summary: 'Create a tenant', status: 201, answer: tenantView })
  create(@CurrentCaller() caller: Caller, @Body(tenantInput) input: TenantInput, @Req() request: FastifyRequest) {
    return this.tenants.create(caller, asWritten(input, jsonOf(request).text));
  }

  @Endpoint('PUT', ':id', {
    access: 'operator',
    summary: 'Create (201) or change a tenant under your own id',
    answer: tenantView,
  })
  async put(
    @CurrentCaller() caller: Caller,
    @Param('id', tenantId) id: string,
    @Body(tenantInput) input: TenantInput,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const { tenant, isNew } = await this.tenants.put(caller, id, asWritten(input, jsonOf(reply.request).text));
    if (isNew) reply.status(201);
    return tenant;
  }

  @Endpoint('GET', '', { access: 'operator', summary: 'List tenants', answer: pageOf(tenantView) })
  list(@Query(pageQuery) page: PageQuery) {
    return this.tenants.list(page);
  }

  @Endpoint('GET', ':id', { access: 'operator', summary: 'Read one tenant', answer: tenantView, etag: true })
  get(@Id() id: string) {
    return this.tenants.get(id);
  }

  @Endpoint('PATCH', ':id', {
    access: 'operator',
    summary: "Change a tenant's name, quota or metadata",
    answer: tenantView,
  })
  update(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Body(tenantChange) change: TenantChange,
    @Req() request: FastifyRequest,
  ) {
    return this.tenants.update(caller, id, asWritten(change, jsonOf(request).text));
  }

  @Endpoint('DELETE', ':id', { access: 'operator', summary: 'Delete a tenant and its configuration' })
  delete(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.tenants.delete(caller, id);
  }
}
