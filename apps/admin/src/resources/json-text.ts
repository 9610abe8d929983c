import { UseInterceptors } from '@nestjs/common';
import { joinJson } from '@postern/domain';
import type { FastifyReply } from 'fastify';
import { map } from 'rxjs';

export const JSON_TYPE = 'application/json; charset=utf-8';

type View = Record<string, unknown>;

/** For a controller whose resources hold JSON text in these fields. It is sent as JSON, exactly as it was written. */
export function WithJsonText(...names: string[]): ClassDecorator {
  const write = (view: View) => {
    const others = Object.entries(view).filter(([name]) => !names.includes(name));
    const texts = names.map((name) => [name, view[name] as string] as const);
    return joinJson(Object.fromEntries(others), Object.fromEntries(texts));
  };
  const writePage = ({ data, ...rest }: View) => joinJson(rest, { data: `[${(data as View[]).map(write).join()}]` });
  return UseInterceptors({
    intercept: (context, next) =>
      next.handle().pipe(
        map((answer?: View) => {
          if (!answer) return answer;
          void context.switchToHttp().getResponse<FastifyReply>().type(JSON_TYPE);
          return 'next_cursor' in answer ? writePage(answer) : write(answer);
        }),
      ),
  });
}

/** Answers with `data_json` as `data`, so that it is exactly as it was published. */
export async function sendWithData(
  reply: FastifyReply,
  { data_json, ...fields }: { data_json: string },
): Promise<void> {
  await reply.type(JSON_TYPE).send(joinJson(fields, { data: data_json }));
}
