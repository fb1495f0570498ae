import { conditionOf } from '../../cluster/objects/object.ts';
import type { ApiService } from '../../cluster/objects/service.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { gist } from '../../text/gist.ts';
import { because, type Blocker } from '../blocker.ts';
import { type Backend, backendFacts, backendOfService, intoBackend } from './backend.ts';

export function isUnavailable(api: ApiService): boolean {
  return conditionOf(api, 'Available')?.status === 'False';
}

/** Where Services cannot be seen, the aggregator's own verdict stands in. */
export function backendOfApi(api: ApiService, snapshot: Snapshot): Backend {
  const backend = api.spec.service && backendOfService(api.spec.service, snapshot);
  if (backend && backend.state !== 'unknown') return backend;
  return {
    state: conditionOf(api, 'Available')?.reason === 'ServiceNotFound' ? 'gone' : 'unknown',
  };
}

export function explainApiService(api: ApiService, snapshot: Snapshot): Blocker | undefined {
  if (!isUnavailable(api)) return undefined;
  const { service } = api.spec;
  const available = conditionOf(api, 'Available');
  const backend = backendOfApi(api, snapshot);
  const facts = {
    ...backendFacts(backend),
    service: service && `${service.namespace}/${service.name}`,
    message: gist(available?.message ?? available?.reason),
  };
  return intoBackend(backend, because('api-service-down', facts));
}
