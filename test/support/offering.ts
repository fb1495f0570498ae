import { until } from '../../sandbox/cluster/index.ts';
import { offerIn } from './diagnose.ts';

export const about = async (bot, object) =>
  (await bot.findings()).find(({ stuck }) => stuck.includes(object));

/** The finding about an object, once it has the remedy on offer. */
export async function offering(bot, object, remedy) {
  const look = async () => {
    const finding = await about(bot, object);
    const offer = finding && offerIn(finding, remedy);
    return offer?.plan && { finding, offer };
  };
  return until(look, { what: `${remedy} to be offered for ${object}` });
}
