id: pod-not-scheduled
summary: A Pending pod that is held back or ignored, or that the scheduler refuses for a reason that the objects do not show.
causes:
  pod-gated:
    why: >-
      {{ workload }} is held by the scheduling gate {{ gates }}. No scheduler looks at it until the
      controller that set the gate removes it.
    end: scheduling gate
    for: 1h
    steps:
      - text: The pod has no scheduling gate
        check: 'false'
        evidence: '{{ gates }}'
      - text: Find the controller that owns the gate, and see why it has not let go
        command: kubectl get pod {{ name }} -n {{ ns }} -o yaml --show-managed-fields

  pod-queued:
    why: '{{ workload }} waits its turn in a batch queue ({{ gates }}).'
    quiet: true

  placeholder-pod:
    why: '{{ workload }} only reserves spare capacity, and is meant to be Pending when that is in use.'
    quiet: true

  preempting:
    why: '{{ workload }} has been promised room on {{ node }}, and waits for {{ victim }} to stop.'
    for: 10m
    steps:
      - text: The preempted pods have gone
        check: 'false'
        evidence: '{{ victim }} is Terminating'

  node-joining:
    why: Node {{ node }} is new, and would take {{ workload }} once it is Ready.
    for: 5m

  device-coming:
    why: Node {{ node }} is new, and would take {{ workload }} once its driver offers the device.
    # GPU drivers take about 10 minutes to install.
    for: 15m

  predecessor-stopping:
    why: '{{ workload }} needs the place of its old pod {{ old }}, which is stopping.'
    # Counted from the end of that pod's grace period.
    for: 5m

  gang-waits:
    why: '{{ workload }} is scheduled as a gang, so its whole pod group must fit at once ({{ said }}).'
    for: 30m

  jobs-take-turns:
    why: '{{ workload }} waits for other batch pods to finish.'
    # Counted from when a batch pod of its size last got a node.
    for: 30m

  volumes-may-be-binding:
    why: Whether {{ claims }} can bind is not to be seen.
    # The scheduler waits 10 minutes for volumes before it writes anything on the pod.
    for: 15m

  scheduler-down:
    why: No kube-scheduler pod is ready, so no pod is scheduled.
    steps:
      - text: kube-scheduler is running
        check: 'false'
        command: kubectl get pods -n kube-system -l component=kube-scheduler

  scheduler-silent:
    why: >-
      No scheduler has looked at {{ workload }}. {{ isDefault ?
      "The default kube-scheduler is probably down or has lost its lease." :
      "Its schedulerName is " + scheduler + ", which is misspelt, not installed or down." }}
    end: no scheduler
    for: 5m
    steps:
      - text: '{{ scheduler }} has answered'
        check: 'false'
        evidence: no PodScheduled condition and no event
      - text: See whether the scheduler runs and renews its lease
        command: kubectl get leases -n kube-system
      - when: '!isDefault'
        text: Start it, or remove schedulerName from the pod template
    remedies: [recreate-pod]

  no-nodes:
    why: The scheduler has no nodes at all to place {{ workload }} on.
    end: no nodes
    for: 10m
    steps:
      - text: Add a node, or see why none has registered
        command: kubectl get nodes

  volume-limit-reached:
    why: >-
      {{ workload }} needs {{ claims }} attached, but the nodes that would suit it are at their max
      volume count.
    end: volume attach limit
    for: 10m
    steps:
      - &said
        text: The scheduler accepts the pod
        check: 'false'
        evidence: '{{ said }}'
        command: kubectl describe pod {{ name }} -n {{ ns }}
      - text: Add a node, or move pods with volumes. Each driver's limit is on the CSINode
        command: kubectl get csinodes -o yaml

  claim-taken:
    why: 'Another pod has sole use of a volume of {{ workload }} ({{ claims }}): {{ said }}.'
    end: volume in use
    steps:
      - *said
      - text: Stop the other pod. A Deployment with such a volume needs the Recreate strategy
        command: kubectl describe pvc {{ claims }} -n {{ ns }}

  no-storage-capacity:
    why: No node that suits {{ workload }} has enough free storage for {{ claims }}.
    end: no storage capacity
    steps:
      - *said
      - text: Add storage, or ask for less
        command: kubectl get csistoragecapacities -A

  devices-not-allocated:
    why: >-
      The devices that {{ workload }} claims{{ devices == [] ? "" : " with ResourceClaim " }}{{ devices }}
      cannot be allocated: {{ said }}.
    end: ResourceClaim not allocated
    for: 10m
    steps:
      - *said
      - text: Compare the claims with what the drivers publish
        command: kubectl get resourceclaims,resourceslices -n {{ ns }}

  scheduler-refuses:
    why: 'The scheduler finds no node for {{ workload }}: {{ reasons }}.'
    end: unschedulable
    for: 10m
    steps:
      - text: The scheduler accepts the pod
        check: 'false'
        evidence: '{{ total == null ? "" : "0 of " + string(total) + " nodes" }}'
        command: kubectl describe pod {{ name }} -n {{ ns }}
      - text: >-
          The objects at hand do not show more. Each node reports only its first obstacle, so look
          for a second
        command: kubectl describe nodes
