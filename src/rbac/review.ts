import type { ClusterApi } from '../cluster/api/api.ts';
import type { Served } from '../cluster/api/discovery.ts';
import { nameOf, type Right } from './rule.ts';

/** Asks a cluster what these credentials may do. Access reviews work with any authorizer. */
export class Review {
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(
    private readonly api: ClusterApi,
    readonly served: readonly Served[],
  ) {}

  /** Those of the rights that are lacking, one for each resource that the cluster serves. */
  async lacking(rights: readonly Right[]): Promise<Right[]> {
    const lacking: Right[] = [];
    for (const right of rights.flatMap((one) => this.#asServed(one))) {
      const allowed = await Promise.all(right.verbs.map((verb) => this.#allows(verb, right)));
      if (allowed.includes(false)) lacking.push(right);
    }
    return lacking;
  }

  #asServed(right: Right): Right[] {
    const [resource, subresource] = right.resource.split('/');
    const isMeant = ({ kind, plural }: Served): boolean =>
      right.kind ? kind === right.kind.kind : resource === '*' || resource === plural;
    return this.served
      .filter((served) => served.group === right.group && isMeant(served))
      .map(({ plural }) => ({
        ...right,
        resource: subresource ? `${plural}/${subresource}` : plural,
      }));
  }

  #allows(verb: string, right: Right): Promise<boolean> {
    const { group, name, namespace } = right;
    const key = [verb, nameOf(right), namespace, name].join(' ');
    const [resource, subresource] = right.resource.split('/');
    const answer =
      this.#answers.get(key) ??
      this.api
        .send<{ status: { allowed: boolean } }>(
          'POST',
          '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
          { spec: { resourceAttributes: { verb, group, resource, subresource, name, namespace } } },
        )
        .then(({ status }) => status.allowed);
    this.#answers.set(key, answer);
    return answer;
  }
}
