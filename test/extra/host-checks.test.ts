/** The host checks through the system's ssh, against a real sshd on loopback. systemd is a script. */
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { freePort } from '../../sandbox/programs/ports.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { hostProbe } from '../../src/cluster/probes/host.ts';
import { clusterAccess } from '../../src/cluster/api/settings.ts';
import { DAY } from '../../src/text/duration.ts';
import { findingsOn } from '../support/diagnose.ts';
import { blueprintAt, certificates, liveSnapshotOf, managed } from '../support/machines.ts';

const LOOPBACK = '127.0.0.1';
const workspace = new Workspace('sshd');
let settings, ca, sshd;

function keyPair(name) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', workspace.path(name)]);
  return readFileSync(workspace.path(`${name}.pub`), 'utf8');
}

const check = (changes = {}, address = LOOPBACK) =>
  hostProbe(address).run({ access: { ssh: { ...settings, ...changes } } });
const knownHosts = (name, key) => workspace.write(name, `[${LOOPBACK}]:${settings.port} ${key}`);
const logins = () => sshd.log().split('Accepted publickey').length - 1;

beforeAll(async () => {
  const port = await freePort();
  const hostKey = keyPair('host');
  ca = (await certificates({ registry: { days: 30 } })).registry;
  mkdirSync(workspace.path("the host's certs"));
  workspace.write("the host's certs/registry.crt", ca.key + ca.pem);
  workspace.write("the host's certs/config.toml", 'password = "hunter2"');
  chmodSync(
    workspace.write(
      'systemctl',
      '#!/bin/sh\n[ "$2" = containerd ] && echo active || echo failed\n',
    ),
    0o700,
  );

  const config = [
    `ListenAddress ${LOOPBACK}:${port}`,
    `HostKey ${workspace.path('host')}`,
    `AuthorizedKeysFile ${workspace.write('authorized_keys', keyPair('bot'))}`,
    `SetEnv PATH=${workspace.folder}:/usr/bin:/bin`,
    'PidFile none',
    'StrictModes no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
  ];
  // As root, sshd needs the empty folder that its service would make.
  if (userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true });
  sshd = workspace.start('/usr/sbin/sshd', [
    '-D',
    '-e',
    '-f',
    workspace.write('sshd_config', config.join('\n')),
  ]);
  await sshd.waitFor(() => sshd.log().includes('Server listening'));

  const ssh = {
    user: userInfo().username,
    port,
    identityFile: workspace.path('bot'),
    knownHostsFile: workspace.write('known hosts', `[${LOOPBACK}]:${port} ${hostKey}`),
    certificateFolder: workspace.path("the host's certs"),
  };
  settings = clusterAccess.parse({ ssh }).ssh;
});
afterAll(() => workspace.close());

it('reads the services and the certificates, and nothing else of the files', async () => {
  const host = await check();
  expect(host).toMatchObject({
    kubelet: 'failed',
    containerd: 'active',
    files: [{ certificates: [{ subject: 'CN=registry' }] }],
  });
  expect(JSON.stringify(host)).not.toMatch(/hunter2|BEGIN/);
});

it("turns them into a stuck Machine's steps", async () => {
  const now = Date.now() + 60 * DAY;
  const value = await check();
  const objects = managed(blueprintAt(now).machine('w-1', { state: 'booted', address: LOOPBACK }));
  const [{ steps }] = findingsOn(liveSnapshotOf(objects, () => ({ value }), now));
  const failed = steps.filter(({ result }) => result === 'failed').map(({ evidence }) => evidence);
  expect(failed).toEqual([
    expect.stringMatching(/kubelet is failed and containerd is active/),
    expect.stringMatching(/registry.crt has expired/),
  ]);
});

it('does not sign in to a host whose key is unknown or has changed', async () => {
  const before = logins();
  const empty = workspace.write('no hosts', '');
  await expect(check({ knownHostsFile: empty })).rejects.toThrow(/Host key verification failed/);
  await expect(
    check({ knownHostsFile: knownHosts('other hosts', keyPair('other')) }),
  ).rejects.toThrow(/Host key verification failed/);
  expect([logins(), readFileSync(empty, 'utf8')]).toEqual([before, '']);
});

it('says when its key is refused', async () => {
  keyPair('stranger');
  await expect(check({ identityFile: workspace.path('stranger') })).rejects.toThrow(
    /Permission denied/,
  );
});

it('runs nothing unless it is configured and given an IP address', async () => {
  expect(await hostProbe(LOOPBACK).run({ access: {} })).toBeNull();
  await expect(check({}, 'localhost')).rejects.toThrow(/no IP address/);
});
