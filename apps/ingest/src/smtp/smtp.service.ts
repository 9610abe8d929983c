import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { explainPort } from '@postern/api';
import { SECOND } from '@postern/domain';
import { Settings, warnThrottled } from '@postern/runtime';
import { EmailIntake } from '../emails/email-intake';
import { Recipients } from '../emails/recipients';
import { SmtpListener } from './smtp-listener';

@Injectable()
export class SmtpService implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly listener: SmtpListener;

  constructor(settings: Settings, recipients: Recipients, intake: EmailIntake) {
    const {
      smtp_port,
      smtp_tls_cert: certFile,
      smtp_tls_key: keyFile,
      smtp_proxies,
      smtp_max_connections,
      smtp_stall_seconds,
    } = settings.values;
    this.listener = new SmtpListener(
      {
        checkRecipient: (address, sender) => recipients.check(address, sender),
        accept: (message) => intake.accept(message),
      },
      {
        host: settings.smtpHost,
        port: smtp_port,
        hostname: settings.mailHost,
        tls: certFile && keyFile ? { certFile, keyFile } : undefined,
        proxies: smtp_proxies,
        maxConnections: smtp_max_connections,
        limits: { idleMs: smtp_stall_seconds * SECOND },
        warn: warnThrottled,
      },
    );
  }

  onApplicationBootstrap(): Promise<void> {
    return this.listener.listen().catch(explainPort('POSTERN_SMTP_PORT'));
  }

  onModuleDestroy(): Promise<void> {
    return this.listener.close();
  }
}
