import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id, Query } from '@postern/api';
import { pageOf, type PageQuery, pageQuery } from '../resources/paging';
import { PortalSessions, type SessionInput, sessionInput, sessionSummary, sessionView } from './portal-sessions';

@ApiTags('Portal')
@Controller('v1/portal-sessions')
export class PortalSessionsController {
  constructor(private readonly sessions: PortalSessions) {}

  @Endpoint('POST', '', {
    access: 'manage',
    summary: "Make an expiring link to the tenant's portal. The key needs the read scope too",
    status: 201,
    answer: sessionView,
  })
  create(@CurrentCaller() caller: Caller, @Body(sessionInput) input: SessionInput) {
    return this.sessions.create(caller, input);
  }

  @Endpoint('GET', '', {
    access: 'read',
    summary: 'List the portal sessions that have not ended',
    answer: pageOf(sessionSummary),
  })
  list(@CurrentCaller() caller: Caller, @Query(pageQuery) page: PageQuery) {
    return this.sessions.list(caller, page);
  }

  @Endpoint('DELETE', ':id', { access: 'manage', summary: 'End one portal session' })
  end(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.sessions.end(caller, id);
  }
}
