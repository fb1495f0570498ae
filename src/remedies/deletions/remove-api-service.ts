import { conditionOf } from '../../cluster/objects/object.ts';
import { ApiServices, Services } from '../../cluster/objects/service.ts';
import { backendOfApi } from '../../diagnosis/deletions/api-service.ts';
import { formatDuration, MINUTE } from '../../text/duration.ts';
import { managerOf } from '../guards.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';

/** An upgrade or a reinstall can leave an API without its Service for a while. */
const SETTLED_MS = 10 * MINUTE;

export const removeApiService: Remedy = {
  id: 'remove-api-service',
  risk: 'high',
  title: 'Remove the APIService whose back end is gone',
  needs: [{ kind: ApiServices, verb: 'delete' }],

  plan({ link, snapshot }) {
    const { name } = link.object.metadata;
    const api = snapshot.get(ApiServices, name);
    if (!api) return undefined;
    if (!api.spec.service) return refuse(`${name} is served by the API server itself.`);

    const service = `${api.spec.service.namespace}/${api.spec.service.name}`;
    const { state } = backendOfApi(api, snapshot);
    if (state === 'unknown' || (snapshot.origin === 'live' && !snapshot.sees(Services))) {
      return refuse(`What is behind Service ${service} cannot be seen.`);
    }
    if (state !== 'gone') {
      return refuse(
        `Service ${service} still exists, so the API is still wanted. Bring its pods back.`,
      );
    }
    const downSince = Date.parse(conditionOf(api, 'Available')?.lastTransitionTime ?? '');
    if (!(snapshot.now - downSince >= SETTLED_MS)) {
      return refuse(
        `${name} has not been down for ${formatDuration(SETTLED_MS)}, and may be in the middle of an upgrade.`,
      );
    }
    const manager = managerOf(api);
    if (manager)
      return refuse(`${manager} manages ${name} and would put it back. Remove it there.`);

    return {
      title: `Remove APIService ${name}`,
      effect: `Namespaces stop waiting for this API. Any objects that it stored are not cleaned up.`,
      attest: `The add-on behind ${service} was removed for good, and nothing needs its API.`,
      writes: [deletion(api, snapshot)],
    };
  },
};
