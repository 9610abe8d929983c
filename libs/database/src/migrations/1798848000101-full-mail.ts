import type { MigrationInterface, QueryRunner } from 'typeorm';

export class FullMail1798848000101 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE emails ADD thread_id text;
      -- Where there is mail already, the upgrade builds this index in the background.
      DO $$ BEGIN
        IF NOT EXISTS (SELECT FROM emails) THEN
          CREATE INDEX emails_message_id ON emails (tenant_id, left(search_message_id, 200), received_at);
        END IF;
      END $$;
      ALTER TABLE webhooks ADD mail_content text NOT NULL DEFAULT 'preview';`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE webhooks DROP mail_content;
      DROP INDEX IF EXISTS emails_message_id;
      ALTER TABLE emails DROP thread_id;`);
  }
}
