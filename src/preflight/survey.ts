import { type Node, Nodes } from '../cluster/objects/node.ts';
import { refOf } from '../cluster/objects/object.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import { roomOn } from '../diagnosis/scheduling/room.ts';
import { contained } from '../playbooks/examine.ts';
import { didYouMean } from '../text/suggest.ts';
import { tame } from '../text/untrusted.ts';
import { clusterApiChecks } from './cluster-api.ts';
import { type Concern, Concerns } from './concern.ts';
import { askForAddOns, askForEssentials, decisiveBlindSpots } from './coverage.ts';
import { checkDrain, drainCommand } from './drain.ts';
import { drainsNodes, openshiftChecks } from './openshift.ts';
import type { Target } from './target.ts';

/** All that a preflight has found, not yet in words. */
export interface Survey {
  target: Target;
  /** How many nodes were drained, and how many pods had to leave them. */
  nodes: number;
  pods: number;
  concerns: Concern[];
  command?: string;
  blindSpots: string[];
}

export interface NoSuchNode {
  notFound: string;
}

/** Pauses after each node. */
export function* survey(target: Target, snapshot: Snapshot): Steps<Survey | NoSuchNode> {
  askForEssentials(snapshot);
  const concerns = new Concerns();
  let nodes: readonly Node[] = snapshot.list(Nodes);
  let command: string | undefined;

  if (target.node === undefined) {
    askForAddOns(snapshot);
    for (const check of [...openshiftChecks, ...clusterApiChecks]) {
      for (const concern of contained(snapshot, check.name, () => check(snapshot)) ?? [])
        concerns.add(concern);
    }
    if (!drainsNodes(snapshot)) nodes = [];
  } else {
    const node = snapshot.get(Nodes, target.node);
    if (!node && snapshot.sees(Nodes)) {
      const hint = didYouMean(
        target.node,
        nodes.map(({ metadata }) => metadata.name),
      );
      return { notFound: tame(`There is no node named ${target.node}.${hint}`, 600) };
    }
    nodes = node ? [node] : [];
    command = node && drainCommand(node, snapshot);
  }

  // Adding up every node's pods is the longest single step, so it is done in many.
  for (const node of nodes.length > 0 ? snapshot.list(Nodes) : []) {
    roomOn(node, snapshot);
    yield;
  }

  let pods = 0;
  for (const node of nodes) {
    yield;
    const drain = contained(snapshot, refOf(node), () => checkDrain(node, target, snapshot));
    pods += drain?.pods ?? 0;
    for (const concern of drain?.concerns ?? []) concerns.add(concern);
  }
  return {
    target,
    nodes: nodes.length,
    pods,
    concerns: concerns.list(),
    command,
    blindSpots: decisiveBlindSpots(snapshot),
  };
}
