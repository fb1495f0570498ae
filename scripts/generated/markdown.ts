export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

/** Text that Markdown leaves as it is. */
export function plain(text: string): string {
  return text.replace(/[\\<|*_[]/g, '\\$&');
}
