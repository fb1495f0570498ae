/** What a role allows, as sorted lines such as `get pods.` and `list jobs.batch`. */
export function rightsIn({ rules = [] }) {
  const lines = rules.flatMap(({ apiGroups: [group], resources, resourceNames = [], verbs }) =>
    resources.flatMap((resource) =>
      verbs.map((verb) => [verb, [resource, group].join('.'), ...resourceNames].join(' ')),
    ),
  );
  return [...new Set<string>(lines)].sort();
}
