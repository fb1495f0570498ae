/** What a line at the left margin is, told from its first words. The first match wins. */
const LINE_KINDS = [
  ['comment', /^(#|$)/],
  // oxlint-disable-next-line no-control-regex -- archives start with control characters
  ['binary', /[\x00-\x08\x0e-\x1a\x1c-\x1f]/],
  ['inline fence', /^```.*[:{[]/],
  ['separator', /^(---|\.\.\.)(\s+#|$)|^(```|~~~|%YAML )/],
  ['logs', /^==== START logs /],
  ['warning', /^([Ww]arning: |[IWE]\d{4} \d\d:|No resources found)/],
  ['error', /^(error: |Error from server)/],
  ['json', /^(\{|\[\s*([{\]]|$))/],
  ['fragment', /^[\]},]|^".*[,{[]$/],
  ['yaml', /^(-|(["']?)[a-z][\w./-]*\2 *:)(\s|$)/],
  ['describe', /^Name: {2,}\S/],
  ['table', /^(NAME|NAMESPACE|LAST SEEN)\s+[A-Z]{3}/],
  ['prompt', /^[$%>❯➜]|[$#%>❯](\s*$| [a-z])|^(kubectl|oc) |^Cluster info dumped/],
] as const;

export type LineKind = (typeof LINE_KINDS)[number][0] | 'other';

export function kindOfLine(words: string): LineKind {
  return LINE_KINDS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other';
}
