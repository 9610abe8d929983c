import { type CelList, type CelMap, type CelValue, isCelList, isCelMap, isCelUint } from '@bufbuild/cel';
import { ExpressionError } from './expression-error';
import { countValues, originalOf } from './from-json';
import type { Meter } from './meter';

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const NEEDS_ESCAPES = /[^ !#-[\]-~]/;

/** A value may hold one part many times, so it is charged for while it is written. */
export function toJson(root: CelValue, meter: Meter): string {
  let json = '';
  function write(value: CelValue): void {
    meter.charge(typeof value === 'string' ? 0.3 + value.length / 200 : 0.3);
    if (typeof value !== 'object' || value === null) return void (json += scalarToJson(value));
    const original = originalOf(value);
    if (original) writeOriginal(original);
    else if (isCelList(value)) writeList(value);
    else if (isCelMap(value)) writeMap(value);
    else json += scalarToJson(value);
  }
  function writeOriginal(original: object): void {
    meter.charge(countValues(original) / 5);
    const text = JSON.stringify(original);
    meter.charge(text.length / 200);
    json += text;
  }
  function writeList(list: CelList): void {
    json += '[';
    for (let index = 0; index < list.size; index++) {
      if (index > 0) json += ',';
      write(list.get(index) ?? null);
    }
    json += ']';
  }
  function writeMap(map: CelMap): void {
    let opening = '{';
    map.forEach((member, key) => {
      json += opening;
      opening = ',';
      write(String(isCelUint(key) ? key.value : key));
      json += ':';
      write(member);
    });
    json += map.size > 0 ? '}' : '{}';
  }
  write(root);
  if (json.length > MAX_BODY_BYTES / 3 && Buffer.byteLength(json) > MAX_BODY_BYTES)
    throw new ExpressionError('its value is larger than 2 MiB');
  return json;
}

function scalarToJson(value: CelValue): string {
  if (typeof value === 'string') return NEEDS_ESCAPES.test(value) ? JSON.stringify(value) : `"${value}"`;
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) throw new ExpressionError(`JSON cannot hold ${value}`);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (isCelUint(value)) return String(value.value);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;
  throw new ExpressionError('JSON cannot hold a timestamp, a duration or a type. Convert it with string()');
}
