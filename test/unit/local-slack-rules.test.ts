import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseMrkdwn } from '../../sandbox/slack/page/mrkdwn.js';
import { validateMessage, validateView } from '../../sandbox/slack/validate.ts';
import {
  actions,
  button,
  card,
  modal,
  mrkdwn,
  option,
  plain,
  section,
} from '../support/sample-slack-app.ts';

const x = (length) => 'x'.repeat(length);
const many = (length, make) => Array.from({ length }, (_, index) => make(`n${index}`));
const menu = (type, options) => actions({ type, options });

describe('the block validator', () => {
  it.each([
    ['blocks', 50, (n) => many(n, section)],
    ['section text', 3000, (n) => [section(x(n))]],
    ['fields', 10, (n) => [{ type: 'section', fields: many(n, mrkdwn) }]],
    ['field text', 2000, (n) => [{ type: 'section', fields: [mrkdwn(x(n))] }]],
    ['header text', 150, (n) => [{ type: 'header', text: plain(x(n)) }]],
    ['context elements', 10, (n) => [{ type: 'context', elements: many(n, mrkdwn) }]],
    ['buttons', 25, (n) => [actions(...many(n, button))]],
    ['button text', 75, (n) => [actions(button(x(n)))]],
    ['button value', 2000, (n) => [actions(button('Go', { value: x(n) }))]],
    ['action_id', 255, (n) => [actions(button('Go', { action_id: x(n) }))]],
    ['overflow options', 5, (n) => [menu('overflow', many(n, option))]],
    ['select options', 100, (n) => [menu('static_select', many(n, option))]],
    ['full sections', 4, (n) => many(n, () => section(x(3000)))],
  ])('limits %s to %i', (_what, limit, blocks) => {
    expect(validateMessage({ blocks: blocks(limit) })).toEqual([]);
    expect(validateMessage({ blocks: blocks(limit + 1) })).toHaveLength(1);
  });

  it.each([
    [[], 'needs text or blocks'],
    [[section('')], 'blocks/0/text/text'],
    [[{ type: 'section' }], 'needs text or fields'],
    [[actions()], 'blocks/0/elements'],
    [[{ type: 'header', text: mrkdwn('a') }], 'blocks/0/text/type'],
    [[actions(button('Go', { disabled: true }))], 'disabled'],
    [[actions(button('Go'), button('Go'))], 'action_id "go" is used twice'],
    [many(2, () => ({ type: 'divider', block_id: 'a' })), 'block_id "a" is used twice'],
    [
      [actions({ type: 'static_select', options: [option('A')], initial_option: option('B') })],
      'not one of the options',
    ],
  ])('names the problem in %j', (blocks, problem) => {
    expect(validateMessage({ blocks }).join()).toContain(problem);
  });

  it('checks views', () => {
    const input = { type: 'input', label: plain('Why'), element: { type: 'plain_text_input' } };
    expect(validateView(modal(card.blocks))).toEqual([]);
    expect(validateView({ type: 'home', blocks: many(100, section) })).toEqual([]);
    expect(validateView({ type: 'home', blocks: many(101, section) })).toHaveLength(1);
    expect(validateView(modal([], { title: plain(x(25)) })).join()).toContain('view/title');
    expect(validateView(modal([], { private_metadata: x(3001) }))).toHaveLength(1);
    expect(validateView(modal([input])).join()).toContain('needs a submit button');
    expect(validateView(modal(many(90, () => section(x(3000))))).join()).toContain('bytes');
  });
});

describe('mrkdwn on the page', () => {
  const parse = (text) => parseMrkdwn(text, (id) => ({ U1: 'on-call' })[id]);
  const show = (nodes) =>
    nodes.map((n) => (n.tag ? `[${n.href ?? n.tag} ${show(n.children)}]` : n)).join('');

  it.each([
    ['*a _b_* ~c~', '[strong a [em b]] [s c]'],
    ['snake_case_name 2*3*4', 'snake_case_name 2*3*4'],
    ['`*a* :x:` :x:', '[code *a* :x:] ❌'],
    ['*see `a*b`*', '[strong see [code a*b]]'],
    ['a\n```\nb &amp;&amp; *c*\n```\nd', 'a[pre b && *c*]d'],
    ['&gt; a\n> b\nc', '[blockquote a\nb]c'],
    ['<http://localhost/?a&amp;b|docs>', '[http://localhost/?a&b docs]'],
    ['<javascript:alert(1)|x>', '<javascript:alert(1)|x>'],
    ['<@U1> `<!here>`', '[span.mention @on-call] [code [span.mention @here]]'],
    [
      '<!date^1700049600^{date_num}|then> <!date^soon^{time}|later>',
      expect.stringMatching(/^2023-11-1[56] later$/),
    ],
    ['&amp;lt;', '&lt;'],
  ])('reads %j', (source, shown) => {
    expect(show(parse(source))).toEqual(shown);
  });

  it('never makes a link or a mention of escaped text', () => {
    const piece = fc.constantFrom(
      ...'<>&*_`|\n '.split(''),
      '```',
      '<!here>',
      '<@U1>',
      '<http://a|b>',
      '&lt;',
    );
    const escape = (text) =>
      text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    fc.assert(
      fc.property(fc.string({ unit: piece, maxLength: 30 }), (text) => {
        expect(show(parse(escape(text)))).not.toMatch(/\[(span|http)/);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
