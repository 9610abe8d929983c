import { useAll } from '../api/queries';
import type { Route } from '../api/types';
import { DialogButton } from '../ui/actions';
import { DeleteButton } from '../ui/delete-button';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Line } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { DryRun } from './dry-run';
import { CreateRoute, EditRoute } from './route-form';
import { conditionsOf, showPattern } from './route-values';
import { webhooksOf } from './routes-to';

const inRunningOrder = (a: Route, b: Route) =>
  a.priority - b.priority || a.created_at.localeCompare(b.created_at) || a.id.localeCompare(b.id);

export function RoutesPage() {
  const routes = useAll('GET /v1/transactional/inbound/routes');
  const nameOf = useWebhookName(routes.data?.flatMap(webhooksOf) ?? []);
  const actionsOf = ({ actions }: Route) =>
    actions.map((action) => (action.type === 'webhook' ? nameOf(action.webhook_id) : action.type)).join(', ');
  const columns: Column<Route>[] = [
    { head: 'Priority', look: 'end muted wide', cell: ({ priority }) => priority },
    { head: 'Name', look: 'name', cell: ({ name }) => <Line>{name}</Line> },
    {
      head: 'Matches',
      look: 'grow wrap',
      cell: ({ match }) => (
        <>
          <code>{showPattern(match.recipient)}</code>
          <div className="muted">{conditionsOf(match).join(', ')}</div>
        </>
      ),
    },
    { head: 'Then', look: 'grow wide wrap', cell: (route) => <bdi>{actionsOf(route)}</bdi> },
    {
      head: '',
      look: 'end',
      cell: (route) => (
        <div className="row">
          <DialogButton label="Edit">{(close) => <EditRoute id={route.id} close={close} />}</DialogButton>
          <DeleteButton deletion="DELETE /v1/transactional/inbound/routes/{id}" id={route.id} name={route.name}>
            Mail that only this route takes will be refused from now on.
          </DeleteButton>
        </div>
      ),
    },
  ];
  return (
    <Page
      title="Routes"
      about="Which mail goes to which webhook. Every route that matches runs, from the top, until one stops."
      actions={
        <DialogButton label="New route" look="primary">
          {(close) => <CreateRoute close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={routes}>
        {(rows) =>
          rows.length > 0 ? (
            <FilteredTable
              rows={rows.toSorted(inRunningOrder)}
              columns={columns}
              wordsOf={(route) => [route.name, showPattern(route.match.recipient), actionsOf(route)].join(' ')}
            />
          ) : (
            <Empty title="No routes yet">
              A route takes the mail for an address, such as support@example.com, and sends it to a webhook. Mail that
              nothing takes is refused.
            </Empty>
          )
        }
      </Loaded>
      <DryRun />
    </Page>
  );
}
