import type { ServerResponse } from 'node:http';
import { sendJson } from './http.ts';
import { chatMethods } from './methods/chat.ts';
import { conversationMethods } from './methods/conversations.ts';
import { identityMethods } from './methods/identity.ts';
import { type Context, type Method, requireScope } from './methods/method.ts';
import { viewMethods } from './methods/views.ts';
import { RateLimiter } from './rate-limits.ts';
import { Refusal, refuse } from './refusal.ts';
import { findChannel } from './workspace.ts';

const METHODS = new Map(
  Object.entries({ ...identityMethods, ...chatMethods, ...conversationMethods, ...viewMethods }),
);

type Args = Record<string, unknown>;

export interface Call {
  method: string;
  /** As they were sent, without the token. */
  args: Args;
  /** `ok`, Slack's error code, or `fault:` and the fault's kind. */
  outcome: string;
}

/** `lost-reply` runs the call, then drops the connection. */
export type Fault = { kind: 429; retryAfter: number } | { kind: 500 } | { kind: 'lost-reply' };

export interface WebApiOptions {
  tokens: { bot: string; app: string };
  rateLimits: boolean;
}

/** Answers Web API calls and response URLs, and logs each. */
export class WebApi {
  readonly calls: Call[] = [];
  readonly #faults = new Map<string, Fault[]>();
  readonly #limiter = new RateLimiter();

  constructor(
    private readonly context: Context,
    private readonly options: WebApiOptions,
  ) {}

  inject(method: string, fault: Fault, times: number): void {
    if (!METHODS.has(method) && method !== 'response_url') {
      throw new Error(`The local Slack has no method ${method}.`);
    }
    const queued = this.#faults.get(method) ?? [];
    this.#faults.set(method, [...queued, ...Array.from({ length: times }, () => fault)]);
  }

  clearFaults(): void {
    this.#faults.clear();
  }

  call(name: string, bearer: string | undefined, input: Args, response: ServerResponse): void {
    const { token, ...args } = input;
    this.#answer(name, args, response, () => {
      const method = METHODS.get(name) ?? refuse('unknown_method');
      this.#authenticate(method, bearer ?? token);
      response.setHeader('x-oauth-scopes', this.context.scopes.join(','));
      if (method.scope) requireScope(this.context, method.scope);
      if (this.options.rateLimits) this.#throttle(name, method, args, response);
      return method.run(args, this.context);
    });
  }

  respond(id: string, body: Args, response: ServerResponse): void {
    this.#answer('response_url', body, response, () => {
      // Unlike the Web API, a response URL refuses with an HTTP status.
      response.statusCode = 404;
      this.context.grants.spendResponseUrl(id, body);
      response.statusCode = 200;
      return {};
    });
  }

  #answer(method: string, args: Args, response: ServerResponse, run: () => object): void {
    const fault = this.#faults.get(method)?.shift();
    const runs = !fault || fault.kind === 'lost-reply';
    const body = runs ? this.#attempt(method, run) : { ok: false };
    this.calls.push({
      method,
      args,
      outcome: fault ? `fault:${fault.kind}` : (body.error ?? 'ok'),
    });

    if (!fault) sendJson(response, body);
    else if (fault.kind === 'lost-reply') response.destroy();
    else if (fault.kind === 500) response.writeHead(500).end();
    else sendJson(slowDown(response, fault.retryAfter), { ok: false, error: 'ratelimited' });
  }

  #attempt(method: string, run: () => object): { ok: boolean; error?: string } & Args {
    try {
      return { ok: true, ...run() };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { code, details, extra } = error;
      this.context.state.rejections.push({ method, error: code, details });
      const messages = details.map((detail) => `[ERROR] ${detail}`);
      return { ok: false, error: code, ...extra, response_metadata: { messages } };
    }
  }

  #authenticate({ tokens = ['bot'] }: Method, token: unknown): void {
    if (!token) refuse('not_authed');
    if (!Object.values<unknown>(this.options.tokens).includes(token)) refuse('invalid_auth');
    if (!tokens.some((kind) => this.options.tokens[kind] === token)) {
      refuse('not_allowed_token_type');
    }
  }

  #throttle(name: string, { rate }: Method, args: Args, response: ServerResponse): void {
    const { state } = this.context;
    const channel = rate.perChannel ? findChannel(state.directory, String(args.channel))?.id : '';
    const wait = this.#limiter.take(`${name} ${channel}`, rate, state.now());
    if (wait === 0) return;
    slowDown(response, wait);
    refuse('ratelimited');
  }
}

function slowDown(response: ServerResponse, seconds: number): ServerResponse {
  response.statusCode = 429;
  return response.setHeader('retry-after', seconds);
}
