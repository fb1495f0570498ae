import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { MAX_DUMP_BYTES, MAX_OBJECT_CHARS, MIB } from '../../src/cluster/dump/limits.ts';
import { readDump } from '../../src/cluster/dump/read.ts';
import { UserError } from '../../src/errors.ts';
import { asJson, asYaml, listOf, readChunked, recordingSink } from '../support/dump.ts';

const pod = (name: string) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, creationTimestamp: '2026-01-02T03:04:05Z' },
  status: { message: 'café\n---\nitems:\n- "}],\nWarning: $ kubectl\n' },
});
const pods = [pod('a'), pod('b')];
const untyped = pods.map(({ metadata, status }) => ({ metadata, status }));
const json = asJson(listOf(pods));
const yaml = asYaml(listOf(pods));

const root = mkdtempSync(join(tmpdir(), 'unstick-dump-'));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.restoreAllMocks());

function folderWith(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(root, 'folder-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function read(...paths: string[]) {
  const { seen, sink } = recordingSink();
  await readDump(paths, sink);
  return seen;
}

async function refusalOf(content: string | Uint8Array) {
  const folder = folderWith({ dump: content });
  const error = await read(join(folder, 'dump')).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message.slice(folder.length + 1);
}

function pipeIn(chunks: Iterable<unknown>) {
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(chunks) as never);
}

describe('forms of a dump', () => {
  it.each(
    Object.entries({
      'a JSON list': json,
      'a YAML list': yaml,
      'JSON lines': pods.map((item) => JSON.stringify(item)).join('\n'),
      'JSON values back to back': pods.map((item) => JSON.stringify(item)).join(''),
      'a JSON array': asJson(pods),
      'a YAML sequence': asYaml(pods),
      'YAML documents': `# pods\n---\n${pods.map(asYaml).join('---\n')}---\n`,
      'YAML objects appended to one file': pods.map(asYaml).join(''),
      'YAML lists appended to one file': pods.map((item) => asYaml(listOf([item]))).join(''),
      'lists in an array': asJson(pods.map((item) => listOf([item]))),
      'YAML followed by JSON': asYaml(pods[0]) + asJson(pods[1]),
      'flow items in block YAML': `apiVersion: v1\nkind: List\nitems: ${JSON.stringify(pods)}`,
      KYAML: `---\n${json
        .replace(/"(\w+)":/g, '$1:')
        .replace(/(["}\]])\n/g, '$1,\n')
        .replace(/,\n$/, '')}`,
    }),
  )('reads %s', async (_form, content) => {
    expect(await readChunked(content)).toMatchObject({ objects: pods, lists: [], skipped: [] });
  });

  describe.each([
    ['JSON', asJson],
    ['YAML', asYaml],
  ])('in %s', (_format, print) => {
    const text = print(listOf(pods));

    it.each(
      Object.entries({
        'a byte order mark': `\uFEFF${text}`,
        'files with byte order marks, joined': pods.map((item) => `\uFEFF${print(item)}`).join(''),
        CRLF: text.replaceAll('\n', '\r\n'),
        "PowerShell's UTF-16": Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
        'no final newline': text.trimEnd(),
        'shell prompts': `[sre@bastion ~]$ kubectl get pods\n${text}sre@bastion:~$ `,
        'a PowerShell prompt': `PS C:\\> kubectl get pods\n${text}PS C:\\>`,
        warnings: `Warning: v1 is deprecated\nE0102 03:04:05.1 1 memcache.go:287] no\n${text}`,
        'a code fence': `\`\`\`yaml\n${text}\`\`\`\n`,
        indentation: text.replace(/^/gm, '    '),
      }),
    )('reads past %s', async (_habit, content) => {
      expect(await readChunked(content)).toMatchObject({ objects: pods, skipped: [] });
    });

    it("gives items their list's kind, whether it comes before or after them", async () => {
      const kindFirst = { kind: 'PodList', apiVersion: 'v1', items: untyped };
      for (const list of [kindFirst, listOf(untyped, 'PodList')]) {
        expect(await readChunked(print(list))).toMatchObject({ objects: pods, lists: ['v1 Pod'] });
      }
    });

    it('accepts empty lists, and reports the typed ones', async () => {
      expect(await readChunked(print(listOf([])))).toMatchObject({ objects: [], lists: [] });
      expect((await readChunked(print(listOf([], 'NodeList')))).lists).toEqual(['v1 Node']);
      expect((await readChunked(print(listOf(null, 'NodeList')))).lists).toEqual(['v1 Node']);
    });

    it('reports unusable items and text, and reads on', async () => {
      const seen = await readChunked(`Our pods\nof today\n${print([7, untyped[0], ...pods])}`);
      expect(seen.objects).toEqual(pods);
      expect(seen.skipped).toEqual([
        'dump:1: text that is neither YAML nor JSON',
        expect.stringMatching(/^dump:[34]: a value with no metadata.name/),
        expect.stringMatching(/^dump:[45]: an object with no apiVersion or kind/),
      ]);
    });

    it("passes over the logs in cluster-info dump's single stream", async () => {
      const marker = 'logs for container app of pod default/a ====\n';
      const log = `==== START ${marker}${JSON.stringify(pod('logged'))}\n{"\0==== END ${marker}`;
      const seen = await readChunked(print(pods[0]) + log + print(pods[1]) + log);
      expect(seen).toMatchObject({ objects: pods, skipped: [] });
    });
  });

  it('counts the unusable items of a file after the first hundred', async () => {
    const { skipped } = await readChunked(asJson([...pods, ...Array(150).fill(7)]));
    expect(skipped.slice(100)).toEqual(['dump: 50 more unusable parts']);
  });

  it('follows aliases and merge keys from one item to another', async () => {
    const base = `- &base {apiVersion: v1, kind: Pod, metadata: {name: a}, note: ${'x'.repeat(9000)}}`;
    const { objects } = await readChunked(`${base}\n- <<: *base\n  metadata: {name: b}\n`);
    expect(objects[1]).toEqual({ ...(objects[0] as object), metadata: { name: 'b' } });
  });

  it('reads standard input and files together, counting their bytes', async () => {
    pipeIn([Buffer.from(yaml)]);
    const seen = await read('-', join(folderWith({ dump: json }), 'dump'));
    expect(seen.objects).toEqual([...pods, ...pods]);
    expect(seen.bytes).toBe(Buffer.byteLength(yaml + json));
  });
});

describe('folders', () => {
  it('reads the dumps in a tree, and leaves logs and other files alone', async () => {
    const folder = folderWith({
      'nodes.json': asJson(listOf([], 'NodeList')),
      'namespaces/default/core/pods.yaml': asYaml(listOf(untyped, 'PodList')),
      'default/a/logs.txt': asJson(pod('logged')),
      'default/a/current.log': asJson(pod('logged')),
      'etcd_info/members.json': '{"members":[]}',
      'etcd_info/health.json': '[{"endpoint":"a"}]',
      'failed.yaml': 'Error from server (Forbidden): no',
      'half.yaml': 'apiVersion: v1\nkind: Pod\n',
      timestamp: '2026-01-02',
    });
    symlinkSync(folder, join(folder, 'loop'));
    expect(await read(folder)).toMatchObject({
      objects: pods,
      lists: ['v1 Pod', 'v1 Node'],
      skipped: ['failed', 'half'].map((name) =>
        expect.stringContaining(`${name}.yaml:1: found no`),
      ),
    });
  });

  it('takes nothing from a broken file, as part of a list would pass for all of it', async () => {
    const seen = await read(folderWith({ 'a.json': json.slice(0, -5), 'b.yaml': asYaml(pods[1]) }));
    expect(seen).toMatchObject({
      objects: [pods[1]],
      skipped: [expect.stringMatching(/a\.json:\d+: /)],
    });
  });

  it('fails when a file too large to hold back breaks part way', async () => {
    const folder = folderWith({ 'a.json': `${json}{${' '.repeat(9 * MIB)}`, 'b.json': json });
    await expect(read(folder)).rejects.toThrow(/a\.json:\d+: the dump is cut short/);
  });

  it('refuses a folder with no objects, and a missing path', async () => {
    await expect(read(folderWith({ 'a.log': json }))).rejects.toThrow(/no .yaml or .json file/);
    await expect(read(join(root, 'gone'))).rejects.toThrow(/gone: cannot be read: no such file/);
  });
});

describe('refusals', () => {
  const laughs = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);

  it.each([
    ['empty input', ' \n', /^dump: the input is empty/],
    ['truncated JSON', '{\n"items": [\n{', /^dump:3: the dump is cut short/],
    ['a truncated YAML list', yaml.slice(0, -30), /^dump:\d+: the dump is cut short/],
    ['a truncated log', `${json}==== START logs for a ====\nhello`, /the dump is cut short/],
    ['JSON without its start', json.slice(json.indexOf('"kind"')), /^dump:1: the beginning/],
    ['YAML without its start', yaml.slice(yaml.indexOf('  kind')), /^dump:\d+: the beginning/],
    ['wrapped JSON', json.replace('café', 'ca\nfé'), /^dump:12: a string is left open/],
    ['a missing comma', json.replace('"Pod",', '"Pod"'), /^dump:7: .* not valid JSON/],
    ['bad indentation', yaml.replace('  kind', '   kind'), /^dump:4: this is not valid YAML/],
    ['no-break spaces', yaml.replaceAll('  ', '\u00a0 '), /^dump:4: .*no-break spaces/],
    ['a fence on the first line', `\`\`\`${yaml}\`\`\``, /^dump:1: a code fence/],
    ['gzip', gzipSync(json), /^dump:1: this is an archive.*Unpack it/],
    ['tar', `must-gather/${'\0'.repeat(2000)}\n${json}`, /^dump:1: this is an archive/],
    ['describe output', '$ k describe pod a\nName:    a\n', /^dump:2: .*describe.*kubectl get/],
    ['a table', 'NAME   READY\na      0/1\n', /^dump:1: .*table.*kubectl get .* -o json/],
    [
      "kubectl's error",
      `Error from server (Forbidden)\n${asYaml(listOf([]))}`,
      /error from kubectl/,
    ],
    ['deep JSON', '[{"a":'.repeat(101), /nest deeper than 200/],
    ['deep YAML', `a: ${'['.repeat(300)}`, /nest deeper than 200/],
    ['an alias to itself', 'a: &a [*a]', /nest deeper than 200/],
    ['an alias bomb', `a0: &a0 x\n${laughs.join('\n')}`, /aliases enlarge/],
  ])('explains %s', async (_input, content, message) => {
    expect(await refusalOf(content)).toMatch(message);
  });

  it('refuses an object past the size limit, written out or through aliases', async () => {
    const aliased = `a: &a ${'x'.repeat(MIB)}\nb: [${'*a,'.repeat(40)}]`;
    for (const content of [`{"a":"${'x'.repeat(MAX_OBJECT_CHARS)}"}`, aliased]) {
      expect(await refusalOf(content)).toMatch(/^dump:1: one object is larger than 32 MiB/);
    }
  });

  it('refuses a dump past the total limit', async () => {
    pipeIn([{ length: MAX_DUMP_BYTES + 1 }]);
    await expect(read('-')).rejects.toThrow(/past the limit of 16 GiB/);
  });

  it.each(['{"a": hunter2}', 'a: *hunter2', 'a: !hunter2 b', 'a: "hunter2', 'hunter2'])(
    'does not quote %s',
    async (content) => expect(await refusalOf(content)).not.toContain('hunter'),
  );
});

it.each([
  ['JSON', asJson],
  ['YAML', asYaml],
])(
  'lets go of %s text while its names are kept',
  (_format, print) => {
    const bulky = (i: number) => ({
      ...pod(`a-name-long-enough-to-be-a-slice-${i}`),
      bulk: 'x'.repeat(MIB),
    });
    const folder = folderWith({
      dump: print(listOf(Array.from({ length: 30 }, (_, i) => bulky(i)))),
    });
    const script = `
    import { readDump } from './src/cluster/dump/read.ts';
    const names = [];
    const heap = () => (gc(), process.memoryUsage().heapUsed);
    const before = heap();
    await readDump([process.argv[1]], { object: (raw) => names.push(raw.metadata.name), progress() {} });
    console.log(JSON.stringify([heap() - before, names.length]));`;
    const flags = ['--expose-gc', '--import=tsx', '--input-type=module', '-e', script];
    const output = execFileSync(process.execPath, [...flags, join(folder, 'dump')]);
    const [growth, count] = JSON.parse(output.toString());
    expect(count).toBe(30);
    expect(growth).toBeLessThan(10 * MIB);
  },
  60_000,
);
