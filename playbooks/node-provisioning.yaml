id: node-provisioning
summary: A pod waits for a node that Karpenter, Cloudfleet or cluster-autoscaler cannot plan.
causes:
  needs-new-node:
    why: >-
      {{ workload }} {{ asks == "" ? "" : "asks for " + asks + ", and" }}
      fits no existing node{{ refused == null ? "" : " (" + refused + ")" }}.
    steps:
      - text: An existing node has room for the pod
        check: 'false'
        evidence: '{{ scheduler }}'
        command: kubectl describe pod {{ name }} -n {{ ns }}
      - text: A NodeClaim was made for the pod
        when: karpenter
        check: claimed
        evidence: '{{ claim == null ? "" : claim }}'
        command: kubectl get nodeclaims -o wide
    warnings:
      - >-
        {{ karpenter ? "Do not delete NodeClaims. The node goes too, its pods need new nodes, and a
        replacement meets the same cause." : "" }}
      - >-
        {{ cloudfleet ? "Do not rename or edit machines in the provider's console. Cloudfleet knows
        them by name, and takes a renamed one for lost." : "" }}
    handoff: |
      Cluster ID: {{ clusterId == null ? "(fill in from the console)" : clusterId }}
      Pod: {{ ns }}/{{ name }}, unschedulable since {{ since }}
      Requests: {{ requests }}
      Events:
      {{ events }}

  pool-limit-reached:
    why: >-
      {{ cloudfleet ? "The Fleet behind NodePool" : poolKind }} {{ pool }}
      {{ size(usage) == 0 ? "is at its limit" : "uses " }}{{ usage }}, and a whole new machine for
      the pod does not fit under that.
    end: pool limit
    steps:
      - text: The pool's limits leave room for a whole machine
        check: 'false'
        evidence: '{{ shortfall }}'
        command: kubectl get nodepool {{ pool }} -o jsonpath='{.spec.limits} {.status.resources}'
      - text: In the Cloudfleet console, raise the Fleet's vCPU limit or add a Fleet; or remove workloads
        when: cloudfleet
      - text: Check that the growth is wanted, then raise the limit or scale something down
        when: '!cloudfleet'
    warnings:
      - Keep a limit. It is what stops a runaway workload from buying machines without end.
    remedies: [raise-pool-limit]

  pool-not-ready:
    why: 'NodePool {{ pool }} can make no nodes, because {{ subject }} is not ready: {{ problem }}'
    end: pool not ready
    steps:
      - text: The pool and its node class are Ready
        check: 'false'
        evidence: '{{ problem }}'
        command: kubectl describe nodepool {{ pool }}
      - text: Correct the node class, or the subnets, images and roles that it selects
        when: '!cloudfleet && nodeClass != null'
        command: kubectl describe {{ classKind }} {{ nodeClass }}
      - text: Check the Fleet and the Events tab in the Cloudfleet console
        when: cloudfleet

  pool-matches-no-instance:
    why: >-
      No instance type {{ confirmed ? "meets" : "appears to meet" }} the requirements of NodePool
      {{ pool }}{{ size(suspects) > 0 ? ":" : "" }} {{ suspects }}.
      {{ size(inUse) > 0 ? "The existing nodes are in" : "" }} {{ inUse }}{{ size(inUse) > 0 ? "." : "" }}
    end: no instance type
    steps:
      - text: The pool's requirements leave an instance type
        check: 'confirmed ? dyn(false) : null'
        evidence: '{{ suspects }}'
        command: kubectl get nodepool {{ pool }} -o jsonpath='{.spec.template.spec.requirements}'
      - text: Use the provider's own location names. Hetzner has fsn1, nbg1, hel1, ash, hil and sin; eu-central-1 is AWS
        when: location
      - text: cfke.io/region takes an area such as europe; a location belongs in topology.kubernetes.io/region
        when: location && cloudfleet
      - text: '{{ cloudfleet ? "Correct the constraints of the Fleet, since edits to the NodePool are overwritten" : "Correct the requirement, minding where the data may be kept" }}'

  pool-excludes-pod:
    why: >-
      No NodePool can make a node for the pod. The nearest is {{ pool }}: {{ conflicts }}.
    end: no matching pool
    steps:
      - text: A NodePool allows what the pod requires
        check: 'false'
        evidence: '{{ conflicts }}'
        command: kubectl get nodepool {{ pool }} -o yaml
      - text: >-
          Correct the pod's selector or tolerations, or widen {{ cloudfleet ? "the Fleet" : "the pool" }}

  instance-type-not-offered:
    why: >-
      It pins instance type {{ types }}{{ size(others) > 0 ? " together with" : "" }} {{ others }},
      and {{ confirmed ? "the provider offers no such machine" : "no such machine has been requested, so it is probably not offered" }}{{ pool == null ? "" : " to NodePool " + pool }}.
    end: not offered
    steps:
      - text: The pinned type is offered where the pod must run
        check: 'confirmed ? dyn(false) : null'
        evidence: '{{ size(seenIn) > 0 ? "Nodes of that type run in" : "No node has that type" }} {{ seenIn }}'
      - text: Pin the instance family instead, and let the requests choose the size
    warnings:
      - Deleting the pod does not help. Its replacement has the same pin.
    remedies: [swap-pin-for-family]

  constraints-leave-no-machine:
    why: >-
      No machine{{ pool == null ? "" : " of NodePool " + pool }} {{ confirmed ? "meets" : "appears to meet" }} all of its constraints at
      once: {{ constraints }}.
      {{ emptyZones == [] ? "" : "No node runs in that zone, so the node class may have no subnet there." }}
    end: over-constrained
    steps:
      - text: Some machine meets all the constraints together
        check: 'confirmed ? dyn(false) : null'
        evidence: '{{ refusal }}'
      - text: Relax one constraint at a time to find the conflict

  request-exceeds-instances:
    why: >-
      It requests {{ need }}{{ size(daemons) > 0 ? " (and DaemonSets add " : "" }}{{ daemons }}{{ size(daemons) > 0 ? ")" : "" }},
      more than {{ size(types) > 0 ? "Karpenter expects to be free on" : "any instance type has" }}
      {{ size(types) > 0 ? types : [pool == null ? "on offer" : "in NodePool " + pool] }}{{ size(types) > 0 && pool != null ? ", all that NodePool " + pool + " allows it" : "" }}{{ size(sizing) > 0 ? ", which requires " : "" }}{{ sizing }}.
      {{ barred == null ? "" : "It is kept out of NodePool " + barred + "." }}
      {{ real == null ? "" : "A real one has " + real + ", but Karpenter deducts an assumed memory overhead (7.5% by default) first." }}
      {{ need.contains("ephemeral-storage") ? "Ephemeral storage is set by the node class's disk (blockDeviceMappings on AWS)." : "" }}
      {{ pool == null ? "The NodePools cannot be seen, and one that is at its limit gives the same message." : "" }}
    end: no machine is large enough
    steps:
      - text: An allowed instance type can hold the pod beside its DaemonSets
        check: 'false'
        evidence: '{{ need }}'
        command: kubectl get pod {{ pod }} -n {{ podNs }} -o jsonpath='{.spec.initContainers[*].resources} {.spec.containers[*].resources}'
      - text: Lower the request, checking its unit, or allow a larger instance type
      - text: Or lower Karpenter's vmMemoryOverheadPercent, which holds for every type
        when: real != null && !cloudfleet
    remedies: [set-requests]

  karpenter-refuses:
    why: 'Karpenter plans no node for it: {{ refusal }}'
    end: no node planned
    steps:
      - text: Compare the pod's constraints with the pools'
        command: kubectl get nodepools -o yaml

  claims-come-to-nothing:
    why: >-
      Karpenter meant it for {{ size(claims) == 1 ? "NodeClaim" : "NodeClaims" }} {{ claims }}.
      {{ obstacles != [] ? "Its node " + node :
      seesClaims ? "No lasting node came of that, and nothing left in the cluster says why." :
      "No NodeClaims are to be seen here, so whether a machine was launched and registered is unknown." }}
      {{ obstacles }}{{ obstacles == [] ? "" : "." }}
    end: '{{ seesClaims ? "claim gone" : "claim not seen" }}'
    for: 10m
    steps:
      - text: Read the claims' conditions, or diagnose again with NodeClaims included
        when: '!seesClaims'
        command: kubectl get nodeclaims -o yaml
      - text: Read the Events tab in the Cloudfleet console, or Karpenter's log, for launch and registration errors
        command: kubectl get events -A --field-selector involvedObject.kind=NodeClaim

  karpenter-silent:
    why: >-
      NodePool {{ pool }} is ready, within its limits and allows the pod,
      {{ seesClaims ? "yet no NodeClaim is under way and no event says why." : "yet no node has come and no event says why. NodeClaims cannot be seen." }}
      {{ scaledToZero ? "Karpenter is not running: its Deployment is scaled to 0 replicas." : "" }}
      {{ sizing == [] ? "" : "Its instance types may not suit the pod: it requires" }} {{ sizing }}{{ sizing == [] ? "" : "." }}
    end: no NodeClaim
    steps:
      - text: Read the Events tab in the Cloudfleet console, then send support the hand-off
        when: cloudfleet
      - text: Check that Karpenter is running, and read its log
        when: '!cloudfleet'
        command: kubectl get pods -A -l app.kubernetes.io/name=karpenter

  karpenter-down:
    why: No Karpenter pod is ready, so no node is made or removed.
    steps:
      - text: Karpenter is running
        check: 'false'
        command: kubectl get pods -A -l app.kubernetes.io/name=karpenter

  karpenter-expects-fit:
    why: >-
      Karpenter adds no node, as it expects the pod to fit {{ node }}{{ obstacles == [] ? "" : ", which " }}{{ obstacles }}.

  pool-does-not-grow:
    why: >-
      Karpenter adds no node to NodePool {{ pool }}, which
      {{ replicas == null ? "is being deleted" : "is static, with replicas set to " + string(replicas) }}.

  no-node-pool:
    why: >-
      Karpenter runs but {{ certain ? "has no NodePool, so" : "no NodePool is to be seen, and without one" }}
      it adds no node.
    steps:
      - text: A NodePool exists
        check: 'certain ? dyn(false) : null'
        command: kubectl get nodepools

  autoscaler-down:
    why: No cluster-autoscaler pod is ready, so no node is added.
    steps:
      - text: cluster-autoscaler is running
        check: 'false'

  node-group-at-maximum:
    why: >-
      cluster-autoscaler will add no node, because a size limit is reached:
      {{ limits }}{{ sizes == [] ? "" : " (" }}{{ sizes }}{{ sizes == [] ? "" : ")" }}.
    end: size limit
    steps:
      - text: A node group that suits the pod may still grow
        check: 'false'
        evidence: '{{ sizes == [] ? limits : sizes }}'
        command: &status kubectl get configmap cluster-autoscaler-status -n kube-system -o yaml
      - text: Raise the group's maximum size or the cluster-wide limit, or scale something down

  no-node-group-helps:
    why: >-
      {{ reasons == "" ?
      "cluster-autoscaler triggers no scale-up and gives no reason, as when it has discovered no node group." :
      "cluster-autoscaler finds that no node group would help (" + reasons + ")." }}

  autoscaler-not-running:
    why: >-
      cluster-autoscaler is not running, so no node is added:
      {{ scaledToZero ? "its Deployment is scaled to 0 replicas" : "it has stopped writing its status" }}.
    steps:
      - text: cluster-autoscaler is running
        check: 'false'
        command: *status

  below-priority-cutoff:
    why: >-
      cluster-autoscaler adds no node for {{ workload }}: its priority of
      {{ priority }}{{ priorityClassName == null ? "" : " (PriorityClass " + priorityClassName + ")" }}
      is below the default cutoff of {{ cutoff }}, which makes it expendable.
    # Only a Job is given this long.
    for: 1h
    steps:
      - text: If it deserves a new node, give it a higher priority, or lower --expendable-pods-priority-cutoff

  autoscaler-silent:
    why: >-
      {{ isHalted ? "cluster-autoscaler has halted, as too many nodes are unready." :
      hindrance == null ? "cluster-autoscaler has added no node for it, and no event says why." :
      "cluster-autoscaler's status shows " + hindrance + (error == null ? "." : ": " + error + ".") }}
      {{ priority < 0 ? "Its priority of " + string(priority) + " may be below the cutoff for expendable pods." : "" }}
    # Its own time limit for a new node.
    for: 15m
    steps:
      - text: Read the autoscaler's status and its log
        command: *status

  scale-up-refused:
    why: cluster-autoscaler is in backoff after a failed scale-up.

  scale-up-failing:
    why: >-
      cluster-autoscaler failed to add a node{{ group == null ? "" : " to " + group }}, and is in
      backoff{{ message == null ? "." : ": " + message }}
      {{ neverJoined > 0 ? plural(neverJoined, "machine") + " started and never registered as a node." : "" }}
    end: scale-up failed
    steps:
      - text: The last scale-up succeeded
        check: 'false'
        command: *status
      - text: Read the group's activity at the provider for quota, capacity or boot errors

  scale-up-under-way:
    why: >-
      cluster-autoscaler triggered a scale-up ({{ groups }}), and no node that takes the pod has joined.
      {{ obstacles == [] ? "" : "The new node " + node }} {{ obstacles }}{{ obstacles == [] ? "" : kubelet == null ? "." : ": " + kubelet }}
      {{ unregistered ? "Its machines start, and never register as nodes (longUnregistered)." : "" }}
      {{ obstacles == [] && failure != null ? "An earlier try failed: " + failure : "" }}
    end: node not joined
    for: 15m
    steps:
      - text: The new node has joined
        check: 'false'
        command: kubectl get nodes --sort-by=.metadata.creationTimestamp
      - text: Read the group's activity at the provider, and the new machine's boot log
