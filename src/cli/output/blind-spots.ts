import colors from 'picocolors';

/** One paragraph, or none. */
export function blindSpotsText(lines: readonly string[]): string[] {
  return lines.length > 0 ? [[colors.yellow('Blind spots'), ...lines].join('\n  ')] : [];
}
