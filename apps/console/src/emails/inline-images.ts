import { useQueries } from '@tanstack/react-query';
import { open } from '../api/client';
import { READ_ONCE } from '../api/queries';
import type { Email } from '../api/types';
import { contentIdOf, type Images } from './image-sources';

const MAX_IMAGES = 30;
const MAX_BYTES = 5_000_000;

/** The frame may fetch nothing, so it gets each image as a `data:` URL. */
async function readImage(id: string, { id: attachment_id, content_type }: Email['attachments'][number]) {
  const call = 'GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}/content';
  const bytes = await (await open(call, { id, attachment_id })).blob();
  const reader = new FileReader();
  reader.readAsDataURL(bytes.slice(0, bytes.size, content_type));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return reader.result as string;
}

/** The images that came with an email, by their content ids. */
export function useInlineImages({ id, attachments }: Email): Images {
  const images = attachments
    .filter(({ content_id, content_type }) => content_id && content_type.startsWith('image/'))
    .filter(({ size_bytes }) => size_bytes <= MAX_BYTES)
    .slice(0, MAX_IMAGES);
  return useQueries({
    queries: images.map((image) => ({
      queryKey: ['image', id, image.id],
      queryFn: () => readImage(id, image),
      ...READ_ONCE,
    })),
    combine: (results) =>
      Object.fromEntries(images.map(({ content_id = '' }, index) => [contentIdOf(content_id), results[index]?.data])),
  });
}
