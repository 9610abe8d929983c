import { type MouseEvent, type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { pagesIn, REFRESH_MS } from '../api/queries';
import { count } from './format';
import { Empty } from './page';

export interface Column<Row> {
  head: string;
  cell: (row: Row) => ReactNode;
  /** Classes: `grow` shares the spare width, `name` has a limit, `wide` moves below the others on a narrow screen, `end` aligns right. */
  look?: string;
}

interface TableProps<Row> {
  rows: Row[];
  columns: Column<Row>[];
  keyOf?: (row: Row) => string;
  /** Where a row leads. Its first cell is the link that the keyboard reaches. */
  linkOf?: (row: Row) => string;
}

const idOf = (row: unknown) => (row as { id: string }).id;

export function Table<Row>({ rows, columns, keyOf = idOf, linkOf }: TableProps<Row>) {
  const navigate = useNavigate();
  const follow = (row: Row, { target }: MouseEvent) => {
    const isOtherIntent =
      (target as Element).closest('a, button, input, dialog') !== null || getSelection()?.type === 'Range';
    if (linkOf && !isOtherIntent) void navigate(linkOf(row));
  };
  return (
    <div className="card scroll">
      <table className={linkOf && 'linked'}>
        <thead>
          <tr>
            {columns.map(({ head, look }) => (
              <th key={head} className={look} aria-label={head ? undefined : 'Actions'}>
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} onClick={(event) => follow(row, event)}>
              {columns.map(({ head, cell, look }, index) => (
                <td key={head} className={look} data-head={head}>
                  {linkOf && index === 0 ? (
                    <Link to={linkOf(row)} data-row>
                      {cell(row)}
                    </Link>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const FEW_ROWS = 10;
const ROWS_AT_A_TIME = 100;

/** A table of a whole list. A long one gets a filter, and shows a part at a time. */
export function FilteredTable<Row>({ wordsOf, rows, ...table }: TableProps<Row> & { wordsOf: (row: Row) => string }) {
  const [filter, setFilter] = useState('');
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  const matching = rows.filter((row) =>
    `${idOf(row)} ${wordsOf(row)}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <>
      {(rows.length > FEW_ROWS || filter) && (
        <input
          type="search"
          className="filter"
          dir="auto"
          aria-label="Filter"
          placeholder="Filter"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      )}
      {pagesIn(rows) > 1 && (
        <p className="muted">
          This list has {count(rows.length)} rows, so it is read again only every {(pagesIn(rows) * REFRESH_MS) / 1000}{' '}
          seconds.
        </p>
      )}
      {matching.length > 0 ? <Table {...table} rows={matching.slice(0, shown)} /> : <Empty title="Nothing matches" />}
      {matching.length > shown && (
        <button className="more" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
          Show more
        </button>
      )}
    </>
  );
}
