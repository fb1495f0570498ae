import colors from 'picocolors';
import { type Report, reportOn } from '../assessment/report.ts';
import { Namespaces } from '../cluster/objects/namespace.ts';
import { Pods } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { plural } from '../text/phrases.ts';
import { didYouMean } from '../text/suggest.ts';
import { blindSpotsText } from './output/blind-spots.ts';
import { findingText } from './output/finding-text.ts';
import { type Read, readCluster } from './reading.ts';
import { type SetupFlags, setupFrom } from './setup.ts';

interface Options extends SetupFlags {
  namespace?: string;
  now?: number;
  output: 'text' | 'json';
}

export async function diagnose(paths: string[], options: Options): Promise<number> {
  const setup = setupFrom(options);
  const { library } = setup.rules;
  for (const fault of library.faults.values()) console.error(`unstick: ${fault}`);
  const { namespace } = options;
  const read = await readCluster(paths, { ...options, setup }, (snapshot) => {
    const report = reportOn(snapshot, setup.rules, namespace);
    if (namespace && report.findings.length === 0) checkNamespace(namespace, snapshot);
    const isBlind = snapshot.origin === 'live' && !snapshot.sees(Pods, namespace);
    return { ...report, isBlind };
  });
  console.log(options.output === 'json' ? asJson(read) : asText(read));
  if (read.result.findings.length > 0) return 1;
  // A playbook that could not run, or no right to list pods, is no proof that nothing is stuck.
  return library.faults.size > 0 || read.result.isBlind ? 2 : 0;
}

/** A misspelt namespace would pass for a healthy one. */
function checkNamespace(name: string, snapshot: Snapshot): void {
  const names = snapshot.list(Namespaces).map(({ metadata }) => metadata.name);
  if (!snapshot.sees(Namespaces) || names.includes(name)) return;
  if (snapshot.list(Pods, name).length > 0) return;
  snapshot.noteBlindSpot('-n', `No namespace ${name} was found.${didYouMean(name, names)}`);
}

function asJson({ result, blindSpots, cluster, now, nowFrom }: Read<Report>): string {
  const { findings, waiting } = result;
  const incidents = findings.map(({ key, remedies, rootAt: _, ...finding }) => ({
    id: key,
    cluster,
    ...finding,
    remedies: remedies.map(({ id, title, risk, refused, plan, diff }) => {
      return { id, title, risk, refused, effect: plan?.effect, diff };
    }),
  }));
  return JSON.stringify(
    { incidents, blindSpots, waiting, now: new Date(now).toISOString(), nowFrom },
    null,
    2,
  );
}

const NOW_FROM = {
  option: 'as given by --now',
  heartbeat: "the dump's last sign of life from a Ready node",
  clock: 'by the clock',
};

function asText({ result, blindSpots, origin, now, nowFrom }: Read<Report>): string {
  const { findings, waiting } = result;
  const seen = blindSpots.length > 0 ? ' in what could be read' : '';
  const verdict =
    findings.length > 0 ? plural(findings.length, 'incident') : `Nothing is stuck${seen}`;
  const notYet =
    waiting > 0
      ? ` ${plural(waiting, 'object is', 'objects are')} waiting, but not yet overdue.`
      : '';
  const present = `The present is ${new Date(now).toISOString().replace(/\.\d+/, '')}, ${NOW_FROM[nowFrom]}.`;
  return [
    ...findings.map((finding) => findingText(finding, now)),
    ...blindSpotsText(blindSpots),
    `${colors.bold(`${verdict}.`)}${notYet}\n${colors.dim(`Read ${origin}.\n${present}`)}`,
  ].join('\n\n');
}
