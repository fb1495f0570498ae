import { readdir, readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { extname } from 'node:path';
import { z } from 'zod';
import { findOption } from './form.ts';
import { sendJson } from './http.ts';
import type { Interactions } from './interactions.ts';
import { actionsIn } from './reading.ts';
import type { State } from './state.ts';

const FOLDER = new URL('page/', import.meta.url);
const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
};

const by = z.object({ user: z.string() });
const actSchema = z.discriminatedUnion('act', [
  by.extend({
    act: z.literal('press'),
    surface: z.string(),
    blockId: z.string(),
    actionId: z.string(),
    option: z.string().optional(),
  }),
  by.extend({ act: z.literal('slash'), channel: z.string(), text: z.string() }),
  by.extend({
    act: z.literal('submit'),
    values: z.record(z.string(), z.union([z.string(), z.array(z.string())])),
  }),
  by.extend({ act: z.enum(['closeModal', 'openHome']) }),
]);

/** Serves the page, streams it what one user can see, and carries out what they do. */
export class PageServer {
  constructor(
    private readonly state: State,
    private readonly interactions: Interactions,
    private readonly isConnected: () => boolean,
  ) {}

  async serve(path: string, args: Record<string, unknown>, out: ServerResponse): Promise<void> {
    if (path === '/page/events') return this.#stream(by.parse(args).user, out);
    if (path === '/page/act') return sendJson(out, await this.#act(actSchema.parse(args)));

    const name = path === '/' || path.startsWith('/archives/') ? 'index.html' : path.slice(1);
    if (!(await readdir(FOLDER)).includes(name)) return void out.writeHead(404).end();
    out.setHeader('content-type', `${CONTENT_TYPES[extname(name)]}; charset=utf-8`);
    out.setHeader('content-security-policy', "default-src 'self'; img-src data:");
    out.end(await readFile(new URL(name, FOLDER)));
  }

  #stream(user: string, out: ServerResponse): void {
    const { state } = this;
    const send = (): void => {
      const visible = {
        ...state.directory,
        connected: this.isConnected(),
        messages: state.allMessages().filter(({ visibleTo }) => !visibleTo || visibleTo === user),
        modal: state.modals(user).at(-1),
        home: state.homes.get(user),
      };
      out.write(`data: ${JSON.stringify(visible)}\n\n`);
    };
    out.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    state.on('change', send);
    out.on('close', () => state.off('change', send));
    send();
  }

  async #act(request: z.infer<typeof actSchema>): Promise<object> {
    const { state, interactions } = this;
    const { user } = request;
    if (request.act === 'submit') return interactions.submit(user, request.values);
    if (request.act === 'slash') await interactions.slash(user, request.channel, request.text);
    else if (request.act === 'press') {
      const views = [...state.modals(user), state.homes.get(user)];
      const surface =
        state.message(request.surface) ?? views.find((v) => v?.id === request.surface);
      const press = actionsIn(surface?.blocks ?? []).find(
        ({ blockId, action }) =>
          blockId === request.blockId && action.action_id === request.actionId,
      );
      if (!surface || !press) throw new Error('That has just changed. Look again and retry.');
      const options = press.action.type === 'button' ? [] : press.action.options;
      const option = findOption(options, request.option ?? '');
      await interactions.press(user, surface, { ...press, option });
    } else await interactions[request.act](user);
    return {};
  }
}
