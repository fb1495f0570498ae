import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';

/**
 * What a proxy does to the requests that match. `before` runs before the server has the request, and
 * `after` before the client has the answer. Each may take its time, and return `DROP` to break the
 * connection or `{ status, body, headers }` to answer in the server's place.
 */
export class Rules {
  #rules = [];

  /** Returns the function that lifts the rule. */
  add(matches, hooks, times = Infinity) {
    const rule = { matches, times, ...hooks };
    this.#rules.push(rule);
    return () => void (this.#rules = this.#rules.filter((one) => one !== rule));
  }

  /** Resolves with the first request that matches, once `act` has run on it. */
  once(matches, when, act?) {
    return new Promise((resolve, reject) => {
      const hook = async (request) => {
        const acting = Promise.resolve(act?.(request));
        acting.then(() => resolve(request), reject);
        return acting;
      };
      this.add(matches, { [when]: hook }, 1);
    });
  }

  take(request) {
    return this.#rules.filter((rule) => rule.times > 0 && rule.matches(request) && rule.times--);
  }
}

export const DROP = { drop: true };

export const refusal = (status, headers = {}) => ({
  status,
  headers,
  body: { kind: 'Status', code: status, message: `injected ${status}` },
});

/** A proxy on loopback in front of one sandbox server. `tag` is added to each request that rules see. */
export async function startProxy(origin, { ca, rules = new Rules(), tag = {} } = {}) {
  const client = origin.startsWith('https:') ? https : http;
  const agent = new client.Agent({ ca, keepAlive: origin.startsWith('https:') });
  const requests = [];
  const watches = new Set();

  async function relay(incoming, outgoing) {
    const { method, url, headers } = incoming;
    const bytes = await buffer(incoming);
    const isForm = headers['content-type']?.includes('urlencoded');
    const body = isForm ? [...new URLSearchParams(String(bytes))].join('\n') : String(bytes);
    const request = { method, url, headers, body, isWatch: url.includes('watch=true'), ...tag };
    requests.push(request);
    const matching = rules.take(request);

    async function isIntercepted(when) {
      for (const rule of matching) {
        const verdict = await rule[when]?.(request);
        if (verdict === DROP) return outgoing.destroy();
        if (!verdict?.status) continue;
        const type = { 'content-type': 'application/json' };
        outgoing.writeHead(verdict.status, { ...type, ...verdict.headers });
        return outgoing.end(`${JSON.stringify(verdict.body)}\n`);
      }
      return false;
    }

    if (await isIntercepted('before')) return;
    const sent = client.request(origin + url, {
      method,
      agent,
      headers: { ...headers, host: new URL(origin).host },
    });
    const [answer] = await once(sent.on('error', () => outgoing.destroy()).end(bytes), 'response');
    request.status = answer.statusCode;
    answer.on('error', () => outgoing.destroy());
    if ((await isIntercepted('after')) || outgoing.destroyed) return answer.destroy();

    outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(outgoing);
    const watch = { request, answer, outgoing };
    if (request.isWatch) watches.add(watch);
    outgoing.on('close', () => {
      watches.delete(watch);
      if (!answer.complete) answer.destroy();
    });
  }

  const server = http.createServer((incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const each =
    (act) =>
    (matches = () => true) => {
      for (const watch of watches) if (matches(watch.request)) act(watch);
    };

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    rules,
    requests,
    watching: () => [...watches].map(({ request }) => request.url),
    resetWatches: each(({ outgoing }) => outgoing.destroy()),
    /** The connections stay open, and carry nothing more. */
    stallWatches: each(({ answer, outgoing }) => answer.unpipe(outgoing)),
    /** The watches fall behind: each passes on one event at every interval. */
    slowWatches: (matches, everyMs) =>
      each(({ answer, outgoing }) => {
        const lines = [];
        answer.unpipe(outgoing);
        createInterface({ input: answer })
          .on('line', (line) => lines.push(line))
          .on('error', () => {});
        const timer = setInterval(() => lines[0] && outgoing.write(`${lines.shift()}\n`), everyMs);
        outgoing.on('close', () => clearInterval(timer));
      })(matches),
    /** Breaks the watches, and has the server seem to have forgotten where they were. */
    expireWatches: each(({ request, outgoing }) => {
      const [path] = request.url.split('?');
      const body = { type: 'ERROR', object: { code: 410, message: 'too old resource version' } };
      const isNext = (next) =>
        next.isWatch && next.url.startsWith(`${path}?`) && next.replica === request.replica;
      rules.add(isNext, { before: () => ({ status: 200, body }) }, 1);
      outgoing.destroy();
    }),
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

/** The text of a kubeconfig that leads through proxies, by context. */
export function kubeconfigVia(urls, token) {
  const names = Object.keys(urls);
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': names[0],
    // The client allows plain HTTP only with this setting.
    clusters: names.map((name) => ({
      name,
      cluster: { server: urls[name], 'insecure-skip-tls-verify': true },
    })),
    users: [{ name: 'bot', user: { token } }],
    contexts: names.map((name) => ({ name, context: { cluster: name, user: 'bot' } })),
  });
}
