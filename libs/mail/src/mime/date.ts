import { wholeSeconds } from '@postern/domain';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
/** Hours from UTC. RFC 5322 reads any other name as UTC. */
const ZONES = new Map(Object.entries({ edt: -4, est: -5, cdt: -5, cst: -6, mdt: -6, mst: -7, pdt: -7, pst: -8 }));

const TIME = String.raw`(?<hour>\d\d?) ?[:.] ?(?<minute>\d\d?)(?: ?[:.] ?(?<second>\d\d?)(?:\.\d+)?)?(?: ?(?<half>[ap])m\b)?`;
const ZONE = String.raw`(?: ?(?:gmt|utc?)?(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>[0-5]\d)\b| ?(?<zone>[a-z]+))?`;
/** `Date.parse` will not do: it finds a date in "item 1", and reads a missing zone as this machine's. */
const FORMS = [
  String.raw`\b(?<day>\d\d?)[ -]?(?<month>[a-z]{3})[a-z]*[ -]?(?<year>\d{2,4}) ${TIME}${ZONE}`,
  String.raw`\b(?<month>[a-z]{3})[a-z]* (?<day>\d\d?) (?<year>\d{4}) ${TIME}${ZONE}`,
  String.raw`\b(?<month>[a-z]{3}) (?<day>\d\d?) ${TIME}${ZONE} (?<year>\d{4})\b`,
  String.raw`^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)[t ]${TIME}${ZONE}`,
].map((form) => new RegExp(form));

/** The time in a Date field, or nothing if it has none that exists. */
export function readDate(value: string): string | undefined {
  const text = value
    .slice(0, 200)
    .toLowerCase()
    .replace(/(?:\([^)]*\)|[\s,])+/g, ' ');
  const found = FORMS.find((form) => form.test(text))?.exec(text)?.groups;
  if (!found) return undefined;
  const number = (name: string) => Number(found[name] ?? 0);

  const written = number('year');
  const year = found.year?.length === 4 ? written : written + (written < 50 ? 2000 : 1900);
  const month = MONTHS.indexOf(found.month ?? '') + 1 || number('month');
  const hour = found.half ? (number('hour') % 12) + (found.half === 'p' ? 12 : 0) : number('hour');
  const local = new Date(Date.UTC(year, month - 1, number('day'), hour, number('minute')));
  const exists = local.getUTCMonth() === month - 1 && local.getUTCHours() === hour && number('second') <= 60;
  if (!exists || year < 1900 || year > 9998) return undefined;

  const offset = found.sign
    ? (found.sign === '-' ? -1 : 1) * (number('hours') * 60 + number('minutes'))
    : (ZONES.get(found.zone ?? '') ?? 0) * 60;
  return wholeSeconds(local.getTime() + (number('second') - offset * 60) * 1000);
}
