import { randomUUID } from 'node:crypto';
import { loadLibrary } from '../../src/playbooks/library.ts';
import { grantFor, manifestsFor, type Wishes } from '../../src/rbac/roles.ts';
import { until } from '../programs/until.ts';
import type { Client } from './client.ts';
import { BOT_USER } from './users.ts';

/** What an administrator would add, as with the options of `unstick rbac`. */
export interface MoreRights extends Pick<Wishes, 'alsoRead' | 'alsoPatch'> {
  /** A folder of a team's own playbooks. */
  playbooks?: string;
}

/** Binds the bot's user to what `unstick rbac --remedies --exec` prints, and waits until it counts. */
export async function grantBot(client: Client, more?: MoreRights): Promise<void> {
  const library = loadLibrary({ folder: more?.playbooks });
  const grant = grantFor(library, { ...more, remedies: library.remedies });
  const name = more ? `${BOT_USER}-${randomUUID()}` : BOT_USER;
  const manifests = manifestsFor(grant, name, { kind: 'User', name: BOT_USER });
  // A new API server creates kube-system a moment after it is ready.
  await until(() => client.apply(...manifests), { what: "the bot's roles to be stored" });

  const rights = [grant.read, grant.write].flatMap((part) => part.at(-1) ?? []);
  for (const { group, resource: path, verbs } of rights) {
    const [resource, subresource] = path.split('/');
    const resourceAttributes = { group, resource, subresource, verb: verbs.at(-1) };
    const review = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec: { user: BOT_USER, resourceAttributes },
    };
    const reviews = `/apis/${review.apiVersion}/subjectaccessreviews`;
    await until(async () => (await client.request('POST', reviews, review)).status.allowed, {
      what: "the bot's roles to count",
    });
  }
}
