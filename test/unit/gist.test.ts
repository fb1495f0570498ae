import fc from 'fast-check';
import { expect, it } from 'vitest';
import { gist } from '../../src/text/gist.ts';

it('keeps both ends of a long error, since its cause comes last', () => {
  const message = `failed to update OS: ${'while doing more: '.repeat(40)}unauthorized`;

  expect(gist(message)).toMatch(/^failed to update OS: .* … .*unauthorized$/);
});

it('shortens digests and drops what says nothing', () => {
  const message = `rpc error: code = Unknown desc = no sandbox \\"${'ab12'.repeat(16)}\\"`;

  expect(gist(message)).toBe('no sandbox "ab12ab12ab12"');
});

it('leaks no part of a credential, wherever the cut falls', () => {
  const padding = fc.nat(400).map((length) => 'x '.repeat(length).slice(0, length));
  const isHidden = (before, after) => {
    const short = gist(`${before} Bearer QQQQ1QQQQQQQQQQQQQQQ ${after}`);
    return !short.includes('Q') && short.length < 300;
  };

  fc.assert(fc.property(padding, padding, isHidden), { seed: 4, numRuns: 500 });
});
