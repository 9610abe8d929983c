import { randomId } from '@postern/domain';
import { Store } from './store';

/** The tenants are noted together with the id, so that what they stored without it is still known after their deletion. */
const IDENTIFY = `
  WITH noted AS (
    INSERT INTO installation
    SELECT 'tenants_before_id', string_agg(id, ' ') FROM (SELECT id FROM tenants UNION SELECT tenant_id FROM deletions) known
    HAVING count(*) > 0 ON CONFLICT DO NOTHING
  )
  INSERT INTO installation VALUES ('id', $1) ON CONFLICT (name) DO UPDATE SET name = 'id' RETURNING value`;

const UNMARKED = `SELECT unnest(string_to_array(value, ' ')) AS id FROM installation WHERE name = 'tenants_before_id'`;

/** Facts about this installation that never change. */
export class InstallationStore extends Store {
  /** The first caller draws it. */
  async id(): Promise<string> {
    const [{ value }] = (await this.database.query(IDENTIFY, [randomId()])) as [{ value: string }];
    return value;
  }

  /** Whether release 0.2.0, whose keys lack the installation's id, has used this database. */
  async wroteUnmarkedObjects(): Promise<boolean> {
    return (await this.database.query(`SELECT FROM installation WHERE name = 'wrote_unmarked_objects'`)).length > 0;
  }

  /** The tenants that may have objects whose keys lack the installation's id. A later one may have chosen its id. */
  async unmarkedTenants(): Promise<string[]> {
    return (await this.database.query<{ id: string }>(UNMARKED)).map(({ id }) => id);
  }
}
