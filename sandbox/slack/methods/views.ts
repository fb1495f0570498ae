import { z } from 'zod';
import { acceptView, jsonArgument, pushModal, replaceView } from '../accept.ts';
import { TIER_4 } from '../rate-limits.ts';
import { refuse } from '../refusal.ts';
import type { State, View } from '../state.ts';
import { wireView } from '../wire-format.ts';
import { type Method, method } from './method.ts';

const traits = { rate: TIER_4 };
const triggered = z.object({ trigger_id: z.string(), view: jsonArgument });
const hashed = z.object({ view: jsonArgument, hash: z.string().optional() });

function locate(state: State, matches: (view: View) => boolean): { user: string; view: View } {
  for (const { id: user } of state.directory.users) {
    const home = state.homes.get(user);
    const view = [...state.modals(user), ...(home ? [home] : [])].find(matches);
    if (view) return { user, view };
  }
  return refuse('not_found');
}

function checkHash(view: View | undefined, hash: string | undefined): void {
  if (hash && view && hash !== view.hash) refuse('hash_conflict');
}

export const viewMethods: Record<string, Method> = {
  'views.open': method(traits, triggered, (args, { state, grants }) => {
    const view = acceptView(state, args.view, 'modal');
    state.setModals(grants.spendTrigger(args.trigger_id), [view]);
    return { view: wireView(view) };
  }),

  'views.push': method(traits, triggered, (args, { state, grants }) => ({
    view: wireView(pushModal(state, grants.spendTrigger(args.trigger_id), args.view)),
  })),

  'views.update': method(
    traits,
    hashed.extend({ view_id: z.string().optional(), external_id: z.string().optional() }),
    (args, { state }) => {
      const { user, view } = locate(state, ({ id, external_id }) =>
        args.external_id ? external_id === args.external_id : id === args.view_id,
      );
      checkHash(view, args.hash);
      return { view: wireView(replaceView(state, user, view, args.view)) };
    },
  ),

  'views.publish': method(traits, hashed.extend({ user_id: z.string() }), (args, { state }) => {
    if (!state.directory.users.some(({ id }) => id === args.user_id)) {
      refuse('invalid_arguments', 'args/user_id: no such user');
    }
    const old = state.homes.get(args.user_id);
    checkHash(old, args.hash);
    const view = acceptView(state, args.view, 'home', old?.id);
    state.setHome(args.user_id, view);
    return { view: wireView(view) };
  }),
};
