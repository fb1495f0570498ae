import { WebClient } from '@slack/web-api';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { reportOn } from '../../src/assessment/report.ts';
import { readCluster } from '../../src/cli/reading.ts';
import { setupFrom } from '../../src/cli/setup.ts';
import { openIncident } from '../../src/incidents/lifecycle.ts';
import { small } from '../../src/slack/views/blocks.ts';
import { card } from '../../src/slack/views/card.ts';
import { evidenceReply } from '../../src/slack/views/thread.ts';
import type { LocalSlack } from '../slack/index.ts';

const CASES = [
  'recorded-openshift-upgrade-label',
  'recorded-drain-pdb-half',
  'recorded-karpenter-cpu-limit',
  'recorded-pod-terminating-unreachable',
  'recorded-namespace-apiservice',
  'recorded-capi16-ip-pool',
];

/** Diagnoses recorded dumps, and posts their cards without buttons. Needs neither a cluster nor Redis. */
export async function showRecorded(slack: LocalSlack): Promise<void> {
  const web = new WebClient(slack.botToken, { slackApiUrl: slack.apiUrl });
  const channel = slack.channels.alerts;
  const setup = setupFrom({});

  for (const name of CASES) {
    const path = (file: string): string =>
      fileURLToPath(new URL(`../../test/cases/${name}/${file}`, import.meta.url));
    const now = Date.parse(
      (JSON.parse(readFileSync(path('expect.json'), 'utf8')) as { now: string }).now,
    );
    const { result } = await readCluster([path('cluster.yaml')], { now, setup }, (snapshot) =>
      reportOn(snapshot, setup.rules),
    );

    for (const finding of result.findings) {
      const { playbook, severity, stuck } = finding;
      const facets = { cluster: 'recorded', playbook, severity, namespaces: [], labels: {} };
      const sighting = { finding, facets, stuckCount: stuck.length, subjects: [], links: [] };
      const incident = openIncident(sighting, { now, everyMs: 0, blindSpots: new Map() });
      const { text, blocks } = card(incident, { now, mention: [] });
      const readOnly = [
        ...blocks.filter(({ type }) => type !== 'actions'),
        ...small('From a recorded dump, so nothing can be approved.'),
      ];
      const { ts } = await web.chat.postMessage({ channel, text, blocks: readOnly });
      await web.chat.postMessage({ channel, thread_ts: ts, ...evidenceReply(incident) });
    }
  }
}
