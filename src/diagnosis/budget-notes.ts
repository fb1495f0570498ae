import type { Node } from '../cluster/objects/node.ts';
import { isOlder } from './versions.ts';

/** SUSE's article 000021824 names this release. Nothing upstream ties a fix to it. */
const RKE2_ADVISED = 'v1.30.9+rke2r1';

/**
 * What someone who has searched for "budget" and "Terminating" needs to hear. Both are sentences
 * for a playbook's `warnings`, and empty where they do not apply.
 */
export function budgetNotes(node: Node | undefined): { rke2Advice: string; retryNote: string } {
  const version = node?.status.nodeInfo.kubeletVersion ?? '';
  const isOldRke2 = version.includes('+rke2') && isOlder(version, RKE2_ADVISED);
  return {
    rke2Advice: isOldRke2
      ? `This node runs RKE2 ${version}. SUSE advises upgrading to ${RKE2_ADVISED} (article 000021824). That is the vendor's advice; it will not clear this incident.`
      : '',
    retryNote:
      '"Error syncing PodDisruptionBudget … the object has been modified" in the controller manager\'s log is a harmless retry, not the cause.',
  };
}
