import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id } from '@postern/api';
import { PortalSessions, type SessionInput, sessionInput, sessionView } from './portal-sessions';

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

  @Endpoint('DELETE', ':id', { access: 'manage', summary: 'End one portal session' })
  end(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.sessions.end(caller, id);
  }
}
