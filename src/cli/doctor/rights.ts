import { ControlPlanes } from '../../cluster/objects/cluster-api.ts';
import { Nodes } from '../../cluster/objects/node.ts';
import { kindOf } from '../../cluster/snapshot.ts';
import type { Library } from '../../playbooks/library.ts';
import type { Review } from '../../rbac/review.ts';
import {
  EVENT_RIGHT,
  kindRights,
  LOG_RIGHT,
  READ,
  readRights,
  remedyRights,
  usesExec,
} from '../../rbac/rights.ts';
import { nameOf, type Right, rightNamed, rightTo } from '../../rbac/rule.ts';
import type { Remedy } from '../../remedies/remedy.ts';
import { listed, plural } from '../../text/phrases.ts';
import { failed, note, ok, type Result, warning } from './result.ts';

export interface Expected {
  library: Library;
  /** Those that this process would run. */
  remedies: readonly Remedy[];
  /** How to apply what `unstick rbac` prints with these flags. */
  howToGrant: (...flags: string[]) => string;
}

const NAMES_SHOWN = 6;

function namesIn(rights: readonly Right[]): string[] {
  return [...new Set(rights.map(nameOf))];
}

export async function checkRights(review: Review, expected: Expected): Promise<Result[]> {
  return [
    ...(await checkReads(review, expected)),
    ...checkDetectedKinds(review, expected),
    ...(await checkOtherKinds(review, expected)),
    ...(expected.remedies.length > 0 ? await checkWrites(review, expected) : []),
    ...(await checkExcess(review, expected)),
  ];
}

async function checkReads(review: Review, { library, howToGrant }: Expected): Promise<Result[]> {
  const blind = await review.lacking(kindRights(library));
  if (blind.length > 0) {
    const names = namesIn(blind);
    // These differ from the printed role: Secrets, and kinds with an irregular plural.
    const derived = new Set(namesIn(readRights(library)));
    const more = names.filter((name) => !derived.has(name));
    const grant = howToGrant(...(more.length > 0 ? ['--also-read', more.join()] : []));
    const fix = `${grant} With Helm, list your own playbooks' kinds in rbac.alsoRead.`;
    return [failed(`It cannot read ${listed(names, NAMES_SHOWN)}`, fix)];
  }

  const followed = namesIn(await review.lacking(readRights(library)));
  const logs = await review.lacking([LOG_RIGHT]);
  return [
    ok('It can read every kind that the playbooks look at'),
    ...(followed.length > 0
      ? [warning(`It cannot follow a chain into ${listed(followed, NAMES_SHOWN)}`, howToGrant())]
      : []),
    ...logs.map(() =>
      note('It cannot read logs, which tell an image of the wrong architecture', howToGrant()),
    ),
  ];
}

/** No right is lacking for a kind that is not served, and a misspelt kind is one. */
function checkDetectedKinds({ served }: Review, { library }: Expected): Result[] {
  return library.playbooks.flatMap(({ id, enabled, file, detect }) => {
    if (!enabled || !file || !detect) return [];
    const { group, kind } = kindOf(detect);
    if (served.some((other) => other.group === group && other.kind === kind)) return [];
    return warning(
      `It has no ${kind} in ${detect.apiVersion}, so playbook ${id} finds nothing here`,
      `If it should, compare ${file} with \`kubectl api-resources\`.`,
    );
  });
}

/** No role can name a cluster's own kinds in advance, and `*` would take in Secrets. */
async function checkOtherKinds(
  review: Review,
  { library, howToGrant }: Expected,
): Promise<Result[]> {
  const known = new Set(readRights(library).map(({ group }) => group));
  const custom = review.served.filter(
    ({ group, namespaced }) => namespaced && !known.has(group) && !group.endsWith('.k8s.io'),
  );
  const oneEach = new Map(custom.map(({ group, plural }) => [group, `${plural}.${group}`]));
  const lacking = await review.lacking([...oneEach.values()].map((name) => rightNamed(READ, name)));
  if (lacking.length === 0) return [];
  const groups = lacking.map(({ group }) => group);
  const some = groups.slice(0, NAMES_SHOWN).map((group) => `*.${group}`);
  return [
    note(
      `It cannot look into ${listed(groups, NAMES_SHOWN)} when these keep a namespace terminating`,
      `For those that hold no credentials: ${howToGrant('--also-read', some.join())} That replaces the role, so add what you named before.`,
    ),
  ];
}

async function checkWrites(review: Review, { remedies, howToGrant }: Expected): Promise<Result[]> {
  const barred: Remedy[] = [];
  for (const remedy of remedies) {
    const lacking = await review.lacking([EVENT_RIGHT, ...remedyRights(remedy)]);
    if (lacking.length > 0) barred.push(remedy);
  }
  const ids = barred.filter((remedy) => !usesExec(remedy)).map(({ id }) => id);
  const hasEtcd = review.served.some(({ kind }) => kind === ControlPlanes.kind);
  return [
    ids.length === 0
      ? ok(
          `It can make the writes of ${plural(remedies.length - barred.length, 'remedy', 'remedies')}`,
        )
      : failed(
          `It cannot make the writes of ${listed(ids, NAMES_SHOWN)}`,
          `${howToGrant('--remedies')} Or set remedies.enabled to false, or list them in remedies.disabled.`,
        ),
    ...(hasEtcd ? barred.filter(usesExec) : []).map(({ id }) =>
      note(
        `It cannot run ${id} on this cluster's own etcd`,
        `If this cluster manages itself: ${howToGrant('--remedies', '--exec')}`,
      ),
    ),
  ];
}

async function checkExcess(review: Review, { library, remedies }: Expected): Promise<Result[]> {
  const has = async (right: Right): Promise<boolean> =>
    (await review.lacking([right])).length === 0;
  const needsSecrets = namesIn(kindRights(library)).includes('secrets');
  const excess = [
    ...(!needsSecrets && (await has(rightNamed(['list'], 'secrets'))) ? ['read every Secret'] : []),
    ...(remedies.length === 0 && (await has(rightTo(['patch'], Nodes))) ? ['change Nodes'] : []),
  ];
  if (excess.length === 0) return [];
  return [
    warning(
      `It can ${listed(excess)}, which it does not need`,
      'Give the bot an account of its own, with only the roles that `unstick rbac` prints.',
    ),
  ];
}
