import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { programPath, whyUnavailable } from '../../sandbox/programs/index.ts';
import { installerFor } from '../../sandbox/programs/install.ts';
import { onPath } from '../../sandbox/programs/locate.ts';
import { until } from '../../sandbox/programs/until.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';

let workspace;
beforeEach(() => {
  workspace = new Workspace('programs');
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await workspace.close();
});

function script(path, body = '') {
  mkdirSync(dirname(workspace.path(path)), { recursive: true });
  writeFileSync(workspace.path(path), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return workspace.path(path);
}

describe('finding programs', () => {
  beforeEach(() => {
    mkdirSync(workspace.path('first'));
    symlinkSync(onPath('mkdir'), workspace.path('first/mkdir'));
    vi.stubEnv('PATH', `${workspace.path('first')}:${workspace.path('second')}`);
    vi.stubEnv('UNSTICK_SANDBOX_HOME', workspace.path('home'));
  });

  it('prefers the kubectl beside the API server', async () => {
    script('first/kubectl');
    script('second/kube-apiserver');
    const matching = script('second/kubectl');

    expect(await programPath('kubectl')).toBe(matching);
  });

  it('says in one line what is missing and how to get it', async () => {
    script('first/etcd');

    expect(whyUnavailable()).toMatch(/^Not on PATH: kube-apiserver, .*micromamba.*$/);
    expect(whyUnavailable(['etcd'])).toBeUndefined();
    await expect(programPath('helm')).rejects.toThrow('Not on PATH: helm.');
  });

  it("falls back on the system's package manager for Redis only", async () => {
    script('first/brew', `: > "${workspace.path('first')}/$2-server"`);

    expect(await programPath('redis-server')).toBe(workspace.path('first/redis-server'));
    expect(whyUnavailable(['etcd'])).toBeDefined();
  });

  it('keeps one installation when callers race', async () => {
    script('first/conda', 'mkdir -p "$5/bin"; : > "$5/bin/etcd"');

    await Promise.all([1, 2, 3].map(() => installerFor('etcd')()));

    expect(await programPath('etcd')).toBe(workspace.path('home/programs/etcd-3.4.16/bin/etcd'));
    // The link, and the folder that it points to.
    expect(readdirSync(workspace.path('home/programs'))).toHaveLength(2);
  });

  it("keeps nothing of a failed installation, and shows the installer's error", async () => {
    script('first/conda', 'mkdir -p "$5/bin"; : > "$5/bin/etcd"; echo disk full >&2; exit 1');

    await expect(programPath('etcd')).rejects.toThrow('disk full');
    expect(readdirSync(workspace.path('home/programs'))).toEqual([]);
  });
});

describe('running programs', () => {
  it('shows the log of a program that exits while starting', async () => {
    const daemon = workspace.start(script('broken', 'echo unknown flag >&2; exit 2'), []);

    await expect(daemon.waitFor(() => false)).rejects.toThrow(/broken exited.*\nunknown flag/);
  });

  it.each(['SIGINT', 'SIGKILL'])(
    'leaves nothing behind when the parent gets %s',
    async (signal) => {
      const parent = spawn(process.execPath, [
        '--import',
        'tsx',
        'test/support/abandoned-workspace.ts',
      ]);
      const { url, folder } = JSON.parse(String(await once(parent.stdout, 'data')));
      const answers = () =>
        fetch(url).then(
          () => true,
          () => false,
        );
      expect([await answers(), existsSync(folder)]).toEqual([true, true]);

      parent.kill(signal);

      await until(async () => !(await answers()) && !existsSync(folder));
    },
  );
});
