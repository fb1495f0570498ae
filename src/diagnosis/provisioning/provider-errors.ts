import { gist } from '../../text/gist.ts';
import { because, type Blocker, type Facts } from '../blocker.ts';

/**
 * In order of precedence, since the texts overlap: a disabled API and a suspended account are both
 * a 403, and AWS reports most quotas inside an "insufficient capacity" error.
 */
const FAULTS: readonly [cause: string, text: RegExp][] = [
  [
    'provider-api-disabled',
    /API has not been used in project|accessNotConfigured|SERVICE_DISABLED|API is (?:disabled|not enabled)/i,
  ],
  [
    'provider-account-restricted',
    /PendingVerification|BILLING_DISABLED|billing (?:account|is|must|to be)|CONSUMER_SUSPENDED|OptInRequired|account (?:is|has been) (?:currently )?(?:suspended|blocked|locked|restricted|closed|being verified)|unpaid/i,
  ],
  [
    'provider-rate-limited',
    /RequestLimitExceeded|rate_?limit_?exceeded|Throttling|too many requests/i,
  ],
  [
    'provider-out-of-addresses',
    /InsufficientFreeAddressesInSubnet|IP[_ ]SPACE[_ ]EXHAUSTED|SubnetIsFull/i,
  ],
  [
    'provider-quota',
    /quota|LimitExceeded|limit_exceeded|CountExceeded|(?:server|core|IP) limit (?:reached|exceeded)/i,
  ],
  [
    'provider-credentials',
    /unauthori[sz]ed|not authorized|unable to authenticate|token_readonly|forbidden|permission[ _]denied|AccessDenied|AuthFailure|AuthorizationFailed|invalid_grant|InvalidClientTokenId|ExpiredToken|InvalidIdentityToken|SpotSLRCreationFailed|ServiceLinkedRoleCreationNotPermitted|Required '[\w.]+' permission|(?:Error|code:?|HTTP|\() ?40[13]\b/i,
  ],
  [
    'provider-out-of-capacity',
    /Insufficient ?(?:Instance)?Capacity|UnfulfillableCapacity|resource_unavailable|placement_error|RESOURCE_POOL_EXHAUSTED|stockout|out of resources|SkuNotAvailable|AllocationFailed|does not have enough resources available/i,
  ],
];

type Provider = 'Hetzner' | 'GCP' | 'AWS';

const PROVIDERS: readonly [Provider, RegExp][] = [
  [
    'Hetzner',
    /hetzner|hcloud|\((?:unauthorized|forbidden|token_readonly|resource_\w+|placement_error)[,)]|server limit reached/i,
  ],
  ['GCP', /googleapi|\bgc[ep]\b|GCENodeClass|Compute Engine|ZONE_RESOURCE_POOL/i],
  ['AWS', /\baws\b|\bec2|fleet error|Vcpu|InsufficientInstanceCapacity|UnauthorizedOperation/i],
];

/** The first of the texts that gives the provider away decides. */
function providerIn(texts: readonly string[]): Provider | undefined {
  return texts.flatMap((text) => PROVIDERS.filter(([, marks]) => marks.test(text)))[0]?.[0];
}

/** Go wraps an error in what each caller was doing, and a card has room only for the end of that. */
const WRAPPERS =
  /^(?:(?:NodeClaim \S+ event|(?:creating|launching|getting|resolving|failed to \w+) [\w ]+|with fleet error\(s\)|Scale-up failed for group \S+)[,:] )+/i;

export interface ProviderError {
  reason?: string;
  message?: string;
  /** Whatever else may name the provider: the node class, a provider ID, a label. */
  hints?: readonly string[];
}

export function faultIn({ reason = '', message = '' }: ProviderError): string | undefined {
  return FAULTS.find(([, text]) => text.test(`${reason} ${message}`))?.[0];
}

/** A provider's refusal to create a machine, as the cause that says how to mend it. */
export function explainProviderError(
  error: ProviderError,
  facts: Facts & { group: string },
): Blocker {
  const { reason = '', message = '', hints = [] } = error;
  const cause = faultIn(error) ?? 'provider-launch-failed';
  const provider = providerIn([message, ...hints]);
  const told = {
    ...facts,
    provider,
    error: gist(message.replace(WRAPPERS, '')) ?? reason,
    project: /in project ([\w-]+)/.exec(message)?.[1] ?? 'PROJECT_ID',
  };
  // A token or an account fails for every pool at once, while stock and quotas differ between them.
  const isAccountWide = /credentials|account|api-disabled/.test(cause);
  return because(cause, told, { root: (isAccountWide && provider) || facts.group });
}
