id: preflight
summary: What a drain or an upgrade would run into. Only a preflight tells of these.
causes:
  budget-will-deadlock:
    why: >-
      It lets {{ plural(allowed, "pod") }} go ({{ arithmetic }}), then holds {{ held }} on
      {{ node }} until a replacement is Ready.
      {{ isRace ? "That depends on which pods get the spare room first." : "" }}
    warnings:
      - Do not delete the budget. It is what keeps the other replicas running.

  budget-slows-drain:
    why: >-
      It lets {{ allowed }} of the {{ count }} pods on {{ node }} go at a time, so the drain takes
      {{ rounds }} rounds, each waiting for a replacement to be Ready.

  replacement-fits-nowhere:
    why: >-
      A replacement for {{ workload }} would stay Pending:
      {{ nearest == null ? "there is no other node" : "no other node fits. The nearest, " + nearest + ", " }}{{
      obstacles }}{{ isFull && taken > 0 ? ", counting " + plural(taken, "pod") + " that moved there first" : "" }}.
    end: nowhere to go
    steps:
      - text: Before the drain, {{ changes }}
        when: size(changes) > 0
      - text: Add a node before the drain
        when: size(changes) == 0
      - text: If the rollout adds a node first, as Cluster API does by default, check again with --surge
        when: maySurge

  replacement-preempts:
    why: >-
      A replacement for {{ workload }} fits no node as it is, and has the priority to push
      other pods out, such as {{ victims }} on {{ node }}.
    steps:
      - text: Add room before the drain, unless those pods are there to be preempted

  replacement-ignores-cordon:
    why: >-
      {{ workload }} tolerates the cordon or names the node in its template, so a replacement may run
      there when the node goes down. kubectl drain still finishes.

  needs-karpenter-node:
    why: >-
      No node has room for {{ apps }}.
      {{ seesPools ? "A NodePool allows them and has room under its limits." : "Whether a NodePool allows one more cannot be seen." }}

  needs-autoscaler-node:
    why: >-
      No node has room for {{ apps }}. One more like the drained node would do, but whether its node
      group can still grow cannot be seen here.
    steps:
      - text: Check that the node group is below its maximum size
        command: kubectl describe configmap cluster-autoscaler-status -n kube-system

  pod-not-recreated:
    why: >-
      Pod {{ name }} has no controller, so nothing recreates it. kubectl drain refuses to start
      without --force, and with it deletes the pod for good.
    end: no controller
    steps:
      - text: If it is still needed, keep its manifest, or put it under a Deployment
        command: kubectl get pod {{ name }} -n {{ ns }} -o yaml

  operator-pods-deleted:
    why: Their operators make {{ pods }} again. A drain by hand needs --force.

  empty-dir-deleted:
    why: >-
      {{ plural(count, "pod") }} of {{ apps }} {{ count == 1 ? "has" : "have" }} such volumes. kubectl drain
      refuses to start without --delete-emptydir-data.

  protection-ignored:
    why: >-
      Pod {{ name }} is marked {{ mark }}. {{ keeper }} would wait for it, but kubectl drain evicts it
      all the same.
    steps: &ask-owners
      - text: Ask the owners of {{ workload }} whether it can be interrupted

  protection-runs-out:
    why: >-
      Pod {{ name }} is marked {{ mark }}. {{ keeper }} waits for it until the drain's time limit
      of {{ limit }}, and then deletes it.
    steps: *ask-owners

  drain-needs-kubelet:
    why: A drain waits for the kubelet to confirm that {{ plural(pods, "pod has", "pods have") }} stopped.

  drain-will-wait-for-terminating:
    why: A drain waits until {{ name }} has gone, and it is already past its grace period.
    for: 5m

  masters-unlabelled:
    why: >-
      {{ masters }} {{ size(masters) == 1 ? "carries" : "carry" }} only the older master label, so pods
      that ask for node-role.kubernetes.io/control-plane cannot run there.
      {{ openshift ? "With no such node, upgrades to 4.19.12 and 4.19.13 stall." : "" }}
    steps:
      - text: Add the label
        command: '{{ openshift ? "oc" : "kubectl" }} label node -l node-role.kubernetes.io/master node-role.kubernetes.io/control-plane='

  config-pool-will-not-update:
    why: >-
      {{ total == null ? "Its nodes" : "Its " + plural(total, "node") }} will stay on the old
      version, and the upgrade cannot finish, until pool {{ name }} is unpaused.
    end: paused
    steps:
      - text: Unless it is paused for this upgrade on purpose, find out who paused it, and why
        command: oc get machineconfigpool {{ name }} -o yaml --show-managed-fields

  config-pool-nodes-out:
    why: >-
      {{ out }} {{ size(out) == 1 ? "is" : "are" }} cordoned or not Ready. Each such node counts against
      the maxUnavailable of pool {{ name }}, which is {{ limit }}, and at that limit no node is updated.
    end: nodes unavailable
    steps:
      - text: Bring the nodes back and uncordon them, or remove them, before the upgrade
        command: oc get nodes

  hook-unattended:
    why: >-
      {{ plural(count, "Machine has", "Machines have") }} the hook {{ hook }}, and cannot be deleted until
      its owner removes it.
      {{ pod == null ? "No pod here is named after that owner." : "The owner's pod " + pod + " is not Ready." }}
    steps:
      - text: Get the hook's owner running before the upgrade

  rollout-paused:
    why: '{{ kind }} {{ name }} has spec.paused set, so a new version is not rolled out to its Machines.'
    end: paused
    steps:
      - text: Find out who paused it, and why
        command: kubectl get {{ kind }} {{ name }} -n {{ ns }} -o yaml --show-managed-fields

  no-address-for-surge:
    why: >-
      All {{ total }} addresses of IP pool {{ name }} are in use. A rollout makes each new Machine
      before it deletes an old one, so the first would wait for ever.
      {{ size(leaked) > 0 ? "Held by claims that no VM uses:" : "" }} {{ leaked }}{{ size(leaked) > 0 ? "." : "" }}
    end: no free address
    steps:
      - text: Add a range to spec.addresses, or roll out with maxSurge 0
        evidence: '{{ ranges }}'
        command: >-
          kubectl edit {{ kind }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }}

  registry-ca-expiring:
    why: >-
      {{ kind }} {{ name }} gives new Machines the CA {{ place }} ({{ subject }}), which
      {{ expired ? "expired" : "expires" }} on {{ date }}. A Machine made after that cannot pull images
      from that registry, and may never join.
    end: registry CA
    steps:
      - text: Get the current CA from whoever runs the registry, and put it in before the upgrade
