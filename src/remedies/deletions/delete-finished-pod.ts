import { namesOf } from '../../cluster/objects/object.ts';
import { isFinished, Pods } from '../../cluster/objects/pod.ts';
import { Claims } from '../../cluster/objects/storage.ts';
import { claimNamesOf, usersOf } from '../../diagnosis/deletions/claim-users.ts';
import { listed, plural } from '../../text/phrases.ts';
import { optOutAmong } from '../opt-out.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { deletion } from '../writes/delete.ts';
import { batchOf } from './batch.ts';
import { fateOfData } from './losses.ts';

export const deleteFinishedPod: Remedy = {
  id: 'delete-finished-pod',
  risk: 'high',
  title: 'Delete the finished pods that hold the claim',
  needs: [{ kind: Pods, verb: 'delete' }],

  plan({ link, snapshot }) {
    const { name, namespace } = link.object.metadata;
    const claim = snapshot.get(Claims, name, namespace);
    if (!claim?.metadata.deletionTimestamp) return undefined;
    const holders = usersOf(claim.metadata, snapshot).filter(
      (pod) => !pod.metadata.deletionTimestamp,
    );
    const pods = batchOf(holders.filter(isFinished));
    if (pods.length === 0) return undefined;

    const running = holders.filter((pod) => !isFinished(pod));
    if (running.length > 0) {
      return refuse(`The claim is also in use by ${listed(namesOf(running))}, so it would stay.`);
    }
    const others = [...new Set(pods.flatMap(claimNamesOf))]
      .flatMap((each) => snapshot.get(Claims, each, namespace) ?? [])
      .filter((each) => each !== claim && each.metadata.deletionTimestamp);
    const claims = [claim, ...others];
    const optOut = optOutAmong(claims, snapshot);
    if (optOut) return refuse(optOut);

    const alsoFreed = others.map(
      (other) =>
        ` Claim ${other.metadata.name} is being deleted too: once it is free, ${fateOfData([other], snapshot)}.`,
    );
    const left = holders.length - pods.length;
    const when =
      left > 0
        ? ` once ${plural(left, 'more finished pod is', 'more finished pods are')} deleted too`
        : '';
    return {
      title: `Delete finished ${pods.length > 1 ? 'pods' : 'pod'} ${listed(namesOf(pods))}`,
      effect: `Claim ${name} will then go${when}, and ${fateOfData([claim], snapshot)}.${alsoFreed.join('')} The pods' logs are lost.`,
      attest:
        others.length > 0
          ? `Claims ${listed(namesOf(claims))} were meant to be deleted.`
          : `Claim ${name} was meant to be deleted.`,
      writes: pods.map((pod) => deletion(pod, snapshot)),
    };
  },
};
