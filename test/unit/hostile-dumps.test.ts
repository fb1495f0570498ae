import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { clustersIn } from '../../src/assessment/clusters.ts';
import { reportOn } from '../../src/assessment/report.ts';
import { findingText } from '../../src/cli/output/finding-text.ts';
import { inOneGo } from '../../src/cluster/turns.ts';
import { FAULT } from '../../src/playbooks/examine.ts';
import { reportOf } from '../../src/preflight/report.ts';
import { survey } from '../../src/preflight/survey.ts';
import { card } from '../../src/slack/views/card.ts';
import { evidenceReply } from '../../src/slack/views/thread.ts';
import { library, loadCase, snapshotOf } from '../support/diagnose.ts';
import { incidentWith } from '../support/incidents.ts';

const names = readdirSync(new URL('../cases', import.meta.url)).filter(
  (name) => !name.includes('.'),
);
const SECRET = 'pl4nted0s3cr3t0value';

/** Every field and list item, as its holder and key. */
function placesIn(holder) {
  if (typeof holder !== 'object' || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [{ holder, key }, ...placesIn(holder[key])]);
}

/** All that `diagnose`, `clusters`, `preflight`, cards and threads say, and all that Redis would hold. */
function outputsOf(objects, now) {
  const snapshot = snapshotOf(objects, now);
  const report = reportOn(snapshot, { library });
  const found = inOneGo(survey({}, snapshot));
  const preflight = inOneGo(reportOf(found, snapshot, { library }));
  const incidents = report.findings.map((finding) => incidentWith(finding));
  return {
    report,
    preflight,
    clusters: clustersIn(snapshot, library),
    terminal: report.findings.map((finding) => findingText(finding, now)),
    slack: incidents.flatMap((one) => [card(one, { now, mention: [] }), evidenceReply(one)]),
    faults: [...snapshot.blindSpots]
      .filter(([key]) => key.startsWith(FAULT))
      .map(([, line]) => line),
  };
}

const textsIn = (value) =>
  placesIn(value)
    .map(({ holder, key }) => holder[key])
    .filter((one) => typeof one === 'string');

const QUOTED_BY_CONTROLLERS = [
  `token: ${SECRET}`,
  `client-key-data: ${SECRET}`,
  `{\\"password\\":\\"${SECRET}\\"}`,
  `{"name":"DSN","value":"${SECRET}"}`,
  `core.EnvVar{Name:"DSN", Value:"${SECRET}"}`,
  `login --password ${SECRET}`,
  `authorization: bearer\n${SECRET}`,
];

it.each(names)('shows no secret that is planted in %s', (name) => {
  const { objects, now } = loadCase(name);
  let turn = 0;
  for (const { holder, key } of placesIn(objects)) {
    const value = holder[key];
    if (/^(initC|c)ontainers$/.test(key)) {
      for (const container of value ?? [])
        Object.assign(container, { env: [{ name: 'A', value: SECRET }], args: [SECRET] });
    }
    if (key === 'terminated') value.message = SECRET;
    else if (/^(message|failureMessage|note)$/.test(key) && value !== SECRET)
      holder[key] = `${QUOTED_BY_CONTROLLERS[turn++ % QUOTED_BY_CONTROLLERS.length]} ${value}`;
  }
  for (const object of objects) {
    object.metadata.annotations = {
      ...object.metadata.annotations,
      'kubectl.kubernetes.io/last-applied-configuration': SECRET,
    };
    if (object.kind === 'Secret') object.data = { value: SECRET };
    if (object.kind.startsWith('Kubeadm')) {
      const bootstrap = { files: [{ path: '/a', content: SECRET }], preKubeadmCommands: [SECRET] };
      Object.assign(object.spec.kubeadmConfigSpec ?? object.spec, bootstrap);
    }
  }
  expect(textsIn(outputsOf(objects, now)).filter((text) => text.includes('s3cr3t'))).toEqual([]);
});

/** What a shell would act on: all but quoted and escaped text. */
const unquoted = (command) => command.replace(/'[^']*'|\\./g, '');

it.each(names)('keeps hostile names and huge messages as bounded text in %s', (name) => {
  const { objects, now } = loadCase(name);
  const own = new Set(objects.map(({ metadata }) => metadata.name));
  const megabyte = 'x\u001B[2J '.repeat(170_000);
  for (const { holder, key } of placesIn(objects)) {
    if (key === 'message') holder[key] += megabyte;
    else if (own.has(holder[key]) && !/^(kube-|openshift|version$|cluster$)/.test(holder[key]))
      holder[key] = `--server=${holder[key]}';EVIL "$(EVIL)" <!channel>\u001B[2J\nEVIL`;
  }
  const malformed = { name: `\u001B[2J${megabyte}`, finalizers: 1 };
  objects.push({ apiVersion: 'v1', kind: 'Pod', metadata: malformed });

  const { slack, terminal: _, ...outputs } = outputsOf(objects, now);
  // A plan names its objects exactly, and is shown only as its diff.
  for (const { remedies } of outputs.report.findings)
    for (const offer of remedies) offer.plan &&= offer.plan.effect;
  const unsafe = textsIn([outputs, slack]).filter(
    (text) => text.length > 10_000 || text.includes('\u001B'),
  );
  expect(unsafe.map((text) => text.slice(0, 200))).toEqual([]);
  expect(JSON.stringify(slack)).not.toContain('<!channel');

  const commands = [...outputs.report.findings, ...outputs.preflight.problems]
    .flatMap(({ steps = [] }) => steps)
    .flatMap(({ command }) => command ?? []);
  expect(
    commands.filter((one) => /EVIL|'/.test(unquoted(one)) || /[^'] '?--server/.test(one)),
  ).toEqual([]);
});

const WRONG = [null, 7, 'text', true, [], {}, [null], [7]];

it.each(names)('neither fails nor raises an alarm over one malformed field in %s', (name) => {
  const { objects, expected, now } = loadCase(name);
  // The reader of dumps skips what has no kind or name.
  const places = objects.flatMap((object) =>
    placesIn(object)
      .filter(({ holder, key }) => holder !== object || !/^(apiVersion|kind|metadata)$/.test(key))
      .filter(({ holder, key }) => holder !== object.metadata || !/^name(space)?$/.test(key))
      // An unusable field reads as unset, and a Machine without this one does wait.
      .filter(({ holder, key }) => key !== 'nodeRef' && holder !== object.status?.nodeRef)
      .map((place) => ({ ...place, kind: object.kind })),
  );
  const isHealthy = expected.family === 'healthy';
  const slips = fc.sample(fc.tuple(fc.nat(), fc.constantFrom(...WRONG)), {
    seed: 9,
    numRuns: isHealthy ? 100 : 10,
    unbiased: true,
  });
  const troubles = slips.flatMap(([at, wrong]) => {
    const { holder, key, kind } = places[at % places.length];
    const right = holder[key];
    if (typeof wrong === 'string' && typeof right === 'string') return [];
    holder[key] = wrong;
    const { faults, report } = outputsOf(objects, now);
    holder[key] = right;
    const alarms = isHealthy ? report.findings.map(({ why }) => why) : [];
    return [...faults, ...alarms].map((one) => `${kind} ${key}=${JSON.stringify(wrong)}: ${one}`);
  });
  expect(troubles).toEqual([]);
});

it.each(names)('does not blame the absence of an object that is only malformed in %s', (name) => {
  const { objects, now } = loadCase(name);
  const causesIn = (all) => reportOn(snapshotOf(all, now), { library }).findings;
  const real = causesIn(objects).map(({ cause }) => cause);
  const blamed = objects.flatMap((object, at) =>
    causesIn(objects.with(at, { ...object, metadata: { ...object.metadata, finalizers: 7 } }))
      .filter(({ cause }) => /gone|missing/.test(cause) && !real.includes(cause))
      .map(({ cause }) => `${object.kind}: ${cause}`),
  );
  expect(blamed).toEqual([]);
});

it.each(names)('finds the same cause beside a malformed bystander in %s', (name) => {
  const { objects, now } = loadCase(name);
  const causesIn = (all) =>
    reportOn(snapshotOf(all, now), { library })
      .findings.map(({ cause }) => cause)
      .join();
  const real = causesIn(objects);
  const samples = new Map(objects.map((object) => [object.kind, object]));
  const changed = [...samples.values()].flatMap(({ apiVersion, kind, metadata }) => {
    const namespace = metadata.namespace && 'elsewhere';
    const bystander = { apiVersion, kind, metadata: { name: 'odd', namespace, finalizers: 7 } };
    const found = causesIn([...objects, bystander]);
    return found === real ? [] : `${kind}: ${found}`;
  });
  expect(changed).toEqual([]);
});
