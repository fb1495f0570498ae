/** No image can be built here, so this takes the Dockerfile's steps in folders, on this machine's Node. */
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { output } from './command.ts';

const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => /^[^#]/.test(line));

/** Returns the last stage's root, and what it declares. System packages are not installed. */
export async function followDockerfile(folder) {
  const context = join(folder, 'context');
  const [everything, ...exceptions] = linesOf('.dockerignore');
  if (everything !== '*') throw new Error('.dockerignore must start by leaving out everything.');
  for (const path of exceptions.map((line) => line.slice(1))) {
    cpSync(path, join(context, path), { recursive: true });
  }

  let image;
  for (const line of linesOf('Dockerfile')) {
    const [instruction, ...words] = line.split(/\s+/);
    const rest = words.join(' ');
    if (instruction === 'FROM') {
      image = { root: join(folder, words[2] ?? 'image'), env: {} };
      mkdirSync(join(image.root, 'usr/local/bin'), { recursive: true });
    } else if (instruction === 'WORKDIR') {
      image.cwd = join(image.root, rest);
      mkdirSync(image.cwd);
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--from=') ? join(folder, words.shift().slice(7)) : context;
      const target = words.pop();
      for (const source of words) {
        const to = join(image.cwd, target, target.endsWith('/') ? basename(source) : '');
        cpSync(join(from, source), to, { recursive: true, verbatimSymlinks: true });
      }
    } else if (instruction === 'RUN') {
      const env = { ...process.env, NODE_ENV: undefined, npm_config_prefer_offline: 'true' };
      const rooted = rest.replaceAll(' /', ` ${image.root}/`);
      if (words[0] !== 'apt-get') await output('sh', ['-c', rooted], { cwd: image.cwd, env });
    } else if (instruction === 'ENV') {
      Object.assign(image.env, Object.fromEntries(words.map((word) => word.split('='))));
    } else {
      image[instruction] = rest.startsWith('[') ? JSON.parse(rest) : rest;
    }
  }
  return image;
}
