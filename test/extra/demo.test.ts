import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { until } from '../../sandbox/programs/until.ts';
import { programPath } from '../../sandbox/programs/index.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { USERS } from '../../sandbox/slack/index.ts';
import { launchBrowser, PHONE } from '../support/browser.ts';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { incidents } from '../../sandbox/incidents/index.ts';

const DEMO = fileURLToPath(new URL('../../sandbox/demo/main.ts', import.meta.url));
let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

async function openDemo(env = {}) {
  const workspace = new Workspace('demo');
  onTestFinished(() => workspace.close());
  const demo = workspace.start(process.execPath, ['--import', import.meta.resolve('tsx'), DEMO], {
    ...process.env,
    ...env,
  });
  await demo.waitFor(() => demo.log().includes('Open http'));
  const page = await browser.newPage({ viewport: PHONE });
  page.setDefaultTimeout(60_000);
  await page.goto(demo.log().match(/Open (\S+)/)[1]);
  await page.getByText('Local stand-in for Slack').waitFor();
  return { demo, page };
}

it('shows the card, refuses a stranger, lets on-call approve, and ends Resolved', async () => {
  const { demo, page } = await openDemo();
  const kubeconfig = demo.log().match(/KUBECONFIG=(\S+)/)[1];
  const kubectl = await programPath('kubectl');
  const cleanupNode = () =>
    execFileSync(kubectl, [
      `--kubeconfig=${kubeconfig}`,
      '--cache-dir=',
      '-n',
      'openshift-machine-config-operator',
      'get',
      'pods',
      '-o',
      'jsonpath={.items[0].spec.nodeName}',
    ]).toString();
  const card = page.locator('article', { hasText: 'The upgrade to 4.19.12 is stuck' });
  const approve = () => card.getByRole('button', { name: 'Approve', exact: true }).click();

  await page.getByLabel('Acting as').selectOption(USERS.stranger);
  await approve();
  await page.getByText('you are not an approver').waitFor();
  expect(cleanupNode()).toBe('');

  await page.getByLabel('Acting as').selectOption(USERS.onCall);
  await approve();
  await card.getByText('Resolved').waitFor();
  expect(cleanupNode()).toMatch(/^master-\d$/);
  await until(async () => (await page.locator('article').count()) >= incidents.length);

  const server = execFileSync(kubectl, [
    `--kubeconfig=${kubeconfig}`,
    'config',
    'view',
    '-o',
    'jsonpath={.clusters[0].cluster.server}',
  ]).toString();
  expect(demo.log()).not.toMatch(/could not be staged/);
  await demo.stop('SIGINT');
  await until(() =>
    fetch(server.replace('https', 'http')).then(
      () => false,
      (error) => error.cause?.code === 'ECONNREFUSED',
    ),
  );
  await until(() => !existsSync(kubeconfig));
});

it('shows recorded incidents, read-only, where there is no control plane', async () => {
  const { demo, page } = await openDemo({
    PATH: '/nonexistent',
    UNSTICK_SANDBOX_HOME: '/nonexistent',
    CONDA_EXE: '',
    MAMBA_EXE: '',
  });
  expect(demo.log()).toMatch(/read-only/);
  await page.getByText('The upgrade to 4.19.13 is stuck').waitFor();
  expect(await page.getByRole('button', { name: /^Approve/ }).count()).toBe(0);
});
