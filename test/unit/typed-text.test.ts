import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { isAmong, matches } from '../../src/config/routes.ts';
import { UserError } from '../../src/errors.ts';
import { parseSilence } from '../../src/slack/commands/silence.ts';
import { wordsOf } from '../../src/slack/commands/typed.ts';
import { takeQuery } from '../../src/slack/commands/why.ts';
import { HOUR, parseDuration } from '../../src/text/duration.ts';
import { shellWord } from '../../src/text/phrases.ts';
import { tame } from '../../src/text/untrusted.ts';

const seeded = { seed: 5, numRuns: 300 };
const silence = (text) =>
  parseSilence(wordsOf(text), { cluster: ['prod-eu'], playbook: ['drains'] });

describe('commands', () => {
  it.each([
    'pod/web.1 -n shop',
    '`pod/web.1` --namespace=shop',
    'pod web.1 —namespace Shop',
    'pod/shop/web.1?',
    'pod shop/web.1',
    'pod/<http://web.1|web.1>\u00A0-n “shop”',
    '*pod/web.1* –n shop',
  ])('reads %s', (text) => {
    expect(takeQuery(wordsOf(text))).toEqual({ type: 'pod', namespace: 'shop', name: 'web.1' });
  });

  it('reads a silence', () => {
    expect(silence("Cluster=PROD-EU,ns=shop,cart label=team=web 1h30m it's a test")).toMatchObject({
      matchers: { cluster: ['prod-eu'], namespace: ['shop', 'cart'], labels: { team: 'web' } },
      forMs: 1.5 * HOUR,
      reason: "it's a test",
    });
    expect(silence('ns=shop 2h 3 nodes down')).toMatchObject({
      forMs: 2 * HOUR,
      reason: '3 nodes down',
    });
  });

  it.each([
    ['2h', /Say what to silence/],
    ['ns=shop 2', /with a unit/],
    ['ns=shop 90d', /30 d at most/],
    ['namspace=shop 2h', /Did you mean namespace/],
    ['team=web 2h', /label=team=web/],
    ['cluster=prod-us 2h', /Did you mean prod-eu/],
  ])('says what is wrong with the silence %s', (text, message) => {
    expect(() => silence(text)).toThrow(message);
  });

  it('answers any text with a result or an error meant for the user', () => {
    const piece = fc.constantFrom(
      'ns=',
      'label=',
      '=',
      ',',
      ' ',
      '"',
      "'",
      '`',
      '<',
      '|',
      '>',
      '/',
      '-n',
      '2h',
      'a',
      '*',
      '__proto__',
    );
    const property = fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
      for (const parse of [silence, (text) => takeQuery(wordsOf(text))]) {
        try {
          parse(pieces.join(''));
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
        }
      }
    });
    fc.assert(property, seeded);
  });
});

describe('matchers', () => {
  it('treats stars as a regular expression would', () => {
    const word = (...letters) =>
      fc.array(fc.constantFrom(...letters), { maxLength: 6 }).map((all) => all.join(''));
    const property = fc.property(word('a', 'b'), word('a', 'b', '*'), (value, pattern) => {
      expect(isAmong(value, [pattern])).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(value),
      );
    });
    fc.assert(property, seeded);
  });

  it('matches a namespace only when the incident touches no other', () => {
    const within = (...namespaces) =>
      matches(
        { namespace: ['shop'] },
        { cluster: '', playbook: '', severity: 'info', labels: {}, namespaces },
      );
    expect([within('shop'), within('shop', 'billing'), within()]).toEqual([true, false, false]);
  });
});

describe('durations', () => {
  it('adds up its parts', () => {
    const property = fc.property(fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) => {
      expect(parseDuration(`${h}h${m}m ${s} Seconds`)).toBe(((h * 60 + m) * 60 + s) * 1000);
    });
    fc.assert(property, seeded);
  });

  it.each(['', '15', '-5m', '1.5.2h', '5 constructor', 'h'])('refuses "%s"', (text) => {
    expect(parseDuration(text)).toBeUndefined();
  });
});

describe('untrusted text', () => {
  it.each([
    'Authorization: Bearer s3cr3tvalue99',
    'pull https://robot:s3cr3tvalue99@registry.example/v2 failed',
    'GET /blob?X-Amz-Signature=s3cr3tvalue99&x=1',
    '{"password": "s3cr3tvalue99"}',
    'kubeadm join --token s3cr3tvalue99',
    'DB_PASSWORD=s3cr3tvalue99',
    'token: s3cr3t.0123456789abcdef',
    'client-key-data: LS0ts3cr3tLS1CRUdJTiBSU0E=',
    String.raw`body "{\"password\":\"my s3cr3t\"}"`,
    '{"name":"DSN","value":"a \\" s3cr3t"}',
    'Bearer\ns3cr3tvalue99',
    'Post "https://hooks.slack.com/services/T1/B1/s3cr3t": timeout',
    '-----BEGIN RSA PRIVATE KEY-----\ns3cr3tvalue99',
  ])('hides the secret in %s', (text) => {
    expect(tame(text, 300)).not.toContain('s3cr3t');
  });

  it('leaves messages that only speak of secrets', () => {
    const text =
      'secret "db-password" not found; failed to fetch token: basic authentication failed; invalid username/password: unauthorized';
    expect(tame(text, 300)).toBe(text);
  });

  it('gives one bounded line without control characters', () => {
    const property = fc.property(
      fc.string({ unit: 'binary', maxLength: 400, size: 'max' }),
      (text) => {
        expect(tame(`\u001B[2J${text}\n`, 100)).toMatch(/^\P{Cc}{0,100}$/u);
      },
    );
    fc.assert(property, seeded);
  });

  it('quotes any text as one word for a real shell', () => {
    const piece = fc.constantFrom("'", '"', '$(echo x)', '`', ' ', '\\', ';', '*', '~', 'a', '#');
    const words = fc
      .sample(fc.array(piece, { maxLength: 6 }), seeded)
      .map((pieces) => pieces.join(''));
    const printed = execFileSync('/bin/sh', [
      '-c',
      `printf '%s\\n' ${words.map(shellWord).join(' ')}`,
    ]);
    expect(printed.toString()).toBe(words.map((word) => `${word}\n`).join(''));
  });
});
