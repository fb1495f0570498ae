import { createHash } from 'node:crypto';
import { type KubeObject, refOf } from '../cluster/objects/object.ts';
import type { Link } from '../diagnosis/chain.ts';
import type { Group } from '../playbooks/examine.ts';
import type { Library } from '../playbooks/library.ts';
import { narrate, shownRef, type Story, titleOf } from '../playbooks/narrate.ts';
import type { Severity } from '../playbooks/schema.ts';
import { type Offer, offersFor, type Past } from './offers.ts';

/** One root cause, told in full. Plain data that holds nothing secret. */
export interface Finding extends Story {
  /** The same for as long as the root cause is. */
  key: string;
  severity: Severity;
  since: string;
  title: string;
  stuck: string[];
  remedies: Offer[];
}

export function keyOf(group: Group): string {
  return createHash('sha256').update(group.key).digest('hex').slice(0, 12);
}

export function findingOf(group: Group, library: Library, past?: Past): Finding {
  const { lead, traces } = group;
  const stuck = stuckIn(group);
  const alike = traces.filter(({ symptom }) => symptom.id === lead.symptom.id).length;
  return {
    key: keyOf(group),
    severity: lead.severity,
    since: new Date(lead.sinceMs).toISOString().replace(/\.\d+Z$/, 'Z'),
    title: titleOf(lead.symptom, lead.links[0] as Link, alike, library),
    stuck: stuck.map(shownRef),
    ...narrate(lead, library),
    remedies: offersFor(lead, stuck, library, past),
  };
}

function stuckIn({ traces }: Group): KubeObject[] {
  const objects = traces.flatMap(({ symptom, links }) => [
    symptom.object,
    ...links.flatMap(({ alsoStuck = [] }) => alsoStuck),
  ]);
  return [...new Map(objects.map((object) => [refOf(object), object])).values()];
}
