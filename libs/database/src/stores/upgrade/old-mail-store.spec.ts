import { OldMailStore } from './old-mail-store';

test("searches at once share one respelling of the tenant's mail, and one that failed is made again", async () => {
  const store = new OldMailStore({}, { isLeft: async () => true });
  const respellPage = jest.spyOn(store, 'respellPage').mockResolvedValue(undefined);
  respellPage.mockRejectedValueOnce(new Error('Postgres is down'));
  const search = () => store.prepareSearch('tenant').catch(({ message }) => message);

  expect(await Promise.all([search(), search()])).toEqual(['Postgres is down', 'Postgres is down']);
  expect(await Promise.all([search(), search()])).toEqual([undefined, undefined]);
  await search();
  expect(respellPage).toHaveBeenCalledTimes(2);
});
