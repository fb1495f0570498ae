/** The mistakes that people make in CEL when they come from other languages, and their fixes. */
import { evaluate, patternOf, syntaxOf } from './expression.ts';
import { nodesOf, textIn } from './syntax.ts';

const SLIPS: [RegExp, string][] = [
  [/[‘’“”]/, ' Use straight quotes.'],
  [/^\s*\./, ' Start with a variable, as in object.metadata.name.'],
  [/[^=!<>]=[^=]/, ' Compare with ==.'],
  [/\s(and|or|not)\s/i, ' Write &&, || and !.'],
  [/^\s*namespace\b/, ' Use ns.'],
  [/\blen\(/, ' Use size().'],
  [/duration\(.[\d.]+ ?(d|w)/, " The largest unit is h, as in duration('24h')."],
  [/\s\d+[smhd]\b/, " Write a duration as duration('2h')."],
];

/** A sentence to append to an expression's fault, or nothing. */
export function fixFor(source: string): string {
  return SLIPS.find(([slip]) => slip.test(source))?.[1] ?? '';
}

/** Throws on a pattern, duration or time that is spelt out, and would fail on every object. */
export function checkLiterals(source: string): void {
  for (const node of nodesOf(syntaxOf(source))) {
    if (node.op === 'rcall' && node.args[0] === 'matches') {
      patternOf(textIn(node.args[2][0]) ?? '');
    }
    if (node.op === 'call' && ['duration', 'timestamp'].includes(node.args[0])) {
      const text = textIn(node.args[1][0]);
      if (text !== undefined) evaluate(`${node.args[0]}(text)`, { text });
    }
  }
}
