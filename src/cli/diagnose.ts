import colors from 'picocolors';
import { type Report, reportOn } from '../assessment/report.ts';
import { plural } from '../text/phrases.ts';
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
  const read = await readCluster(paths, { ...options, setup }, (snapshot) =>
    reportOn(snapshot, setup.rules, options.namespace),
  );
  console.log(options.output === 'json' ? asJson(read) : asText(read));
  if (read.result.findings.length > 0) return 1;
  // A playbook that could not run is no proof that nothing is stuck.
  return library.faults.size > 0 ? 2 : 0;
}

function asJson({
  result: { findings, blindSpots, waiting },
  cluster,
  now,
  nowFrom,
}: Read<Report>): string {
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

function asText({ result: { findings, blindSpots, waiting }, now, nowFrom }: Read<Report>): string {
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
    ...(blindSpots.length > 0
      ? [[colors.yellow('Blind spots'), ...blindSpots.map(colors.dim)].join('\n  ')]
      : []),
    `${colors.bold(`${verdict}.`)}${notYet}\n${colors.dim(present)}`,
  ].join('\n\n');
}
