id: pod-fits-no-node
summary: A Pending pod that no node can take, worked out from the pod, the nodes and what runs on them.
symptoms:
  pod-pending:
    title: >-
      {{ count == 1 ? "A pod of " + ns + "/" + workload + " is" : string(count) + " pods are" }}
      stuck in Pending
    severity: warning
    for: 5m
causes:
  no-node-has-label:
    why: >-
      The {{ subject != null && subject in selected ? "node selector" : "required node affinity" }} of {{ workload }} asks for
      {{ wants }}, and no node has that label.
      {{ meant != null ? "Did you mean " + meant + "?" : size(values) > 0 ? "Its values are" : "" }}
      {{ meant == null ? values : "" }}{{ meant == null && size(values) > 0 ? "." : "" }}
      {{ also != null ? "The nearest node, " + node + ", also " + also + "." : "" }}
    end: no matching node
    steps:
      - text: A node has {{ wants }}
        check: 'false'
        evidence: 0 of {{ total }}
        command: kubectl get nodes --show-labels
      - when: meant != null
        text: If the selector is a slip, correct it to {{ meant }}
      - when: meant == null || also != null
        text: 'Smallest change that would work: {{ change }}'
    remedies: [correct-selector, recreate-pod]

  impossible-together:
    why: >-
      {{ workload }} needs a node with {{ needs }}. Each node selector or affinity can be met, but none of the {{ total }}
      nodes meets them together.
    end: no matching node
    steps: &steps
      - &fits
        text: The pod fits a node
        check: 'false'
        evidence: '0 of {{ total }}; the nearest, {{ node }}, {{ obstacles }}'
        command: kubectl describe node {{ node }}
      - &change
        text: 'Smallest change that would work: {{ change }}'
    remedies: [recreate-pod]

  volume-out-of-reach:
    why: >-
      The volume of claim {{ subject }} can only be used on a node with {{ wants }}, and no node
      meets that volume node affinity.
    end: no node near the volume
    steps:
      - *fits
      - text: Bring back a node with {{ wants }}, or restore the data to a new volume elsewhere
        command: kubectl describe pvc {{ subject }} -n {{ ns }}
    warnings:
      - Deleting the claim frees the pod, and can delete its data.

  resource-not-offered:
    why: >-
      {{ workload }} requests {{ wants }}, but no node{{ place == "" ? "" : " with " + place }}
      offers it (Insufficient {{ subject }}).
      {{ subject.contains("/") ? "Either none has the hardware, or its device plugin does not advertise it." : "" }}
      {{ rest }}
    end: no node offers it
    steps:
      - *fits
      - text: If a node has the hardware, check the device plugin or driver that advertises it
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}
    remedies: [recreate-pod]

  taint-not-tolerated:
    why: >-
      {{ workload }} lacks a toleration: {{ node }} {{ lack }}{{ alike > 1 ? ", and " +
      plural(alike - 1, "other node is", "other nodes are") + " tainted too" : "" }}.
      {{ place == "" ? "" : "It can only use nodes with " + place + "." }} {{ rest }}
    end: taint not tolerated
    steps: *steps
    warnings:
      - Removing a taint opens the node to every workload.
    remedies: [recreate-pod]

  request-exceeds-nodes:
    why: >-
      Insufficient {{ subject }}: {{ workload }} requests {{ wants }}{{ origin == null ? "" : " (" + origin + ")" }},
      more than any usable node has even when empty:
      {{ node }} {{ lack }}. {{ rest }}
    end: request too large
    steps: *steps
    warnings:
      - More nodes of the same size will not help.
    remedies: [set-requests, recreate-pod]

  nodes-full:
    why: >-
      Insufficient {{ subject }}: {{ workload }} requests {{ wants }}{{ origin == null ? "" : " (" + origin + ")" }},
      and no usable node{{ place == "" ? "" : " with " + place }}
      has that much free. The nearest, {{ node }}, {{ lack }}.
      {{ oldPod == null ? rest : "The rollout's surge pod needs the place of the old pod " + oldPod + ", which stays until the new one is Ready (maxUnavailable)." }}
      {{ isDaemon ? "A DaemonSet's pod cannot go elsewhere, and only a higher priority lets it preempt." :
      neverPreempts ? "With preemptionPolicy Never it evicts no other pod." : "" }}
    end: insufficient {{ subject }}
    for: 10m
    steps:
      - *fits
      - *change
      - text: Or add a node. Requests count here, not real use
        when: '!isDaemon'
      - text: Or give the DaemonSet a priorityClassName above that of the node's other pods, which then move
        when: isDaemon
      - &no-surge
        when: oldPod != null
        text: Or let the old pod go first, with maxSurge 0 and maxUnavailable 1. That is one replica fewer for a moment
    remedies: [set-requests, recreate-pod]

  pod-limit-reached:
    why: >-
      {{ workload }} finds no free pod slot (too many pods): {{ node }} {{ lack }}{{ alike > 1 ?
      ", like " + string(alike - 1) + " more" : "" }}.
      {{ oldPod == null ? rest : "The rollout's surge pod needs the place of the old pod " + oldPod + ", which stays until the new one is Ready (maxUnavailable)." }}
    end: too many pods
    for: 10m
    steps:
      - *fits
      - *change
      - text: Or add a node. On EKS the limit follows the instance type's IP addresses
      - *no-surge

  nodes-cordoned:
    why: >-
      {{ workload }} finds only unschedulable nodes: {{ node }} {{ lack }}{{ alike > 1 ? ", like " +
      string(alike - 1) + " more" : "" }}.
      {{ place == "" ? "" : "It can only use nodes with " + place + "." }} {{ rest }}
    end: node cordoned
    # A pod that is tied to one node waits out that node's reboot.
    for: 15m
    steps: *steps

  nodes-unhealthy:
    why: >-
      {{ workload }} has no healthy node to go to: {{ node }} {{ lack }}{{ alike > 1 ? ", and " +
      plural(alike - 1, "other is", "others are") + " unhealthy too" : "" }}.
      {{ place == "" ? "" : "It can only use nodes with " + place + "." }} {{ rest }}
    end: no healthy node
    for: 10m
    steps: *steps

  pod-affinity-unmet:
    why: '{{ workload }} needs {{ wants }}. The nearest node, {{ node }}, {{ lack }}. {{ rest }}'
    end: pod affinity
    steps: *steps
    remedies: [recreate-pod]

  anti-affinity-unmet:
    why: >-
      Required pod anti-affinity rules out {{ plural(alike, "node") }} for {{ workload }}, which
      needs {{ wants }}: {{ node }} {{ lack }}.
      {{ oldPod == null ? rest : "The rollout's surge pod needs the place of the old pod " + oldPod + ", which stays until the new one is Ready (maxUnavailable)." }}
    end: anti-affinity
    steps:
      - *fits
      - *change
      - *no-surge
    warnings:
      - Making the rule preferred can stall the rollout, as the old pods still repel the new ones.

  spread-unmet:
    why: >-
      A topology spread constraint on {{ subject }} holds {{ workload }} to {{ wants }}:
      {{ node }} {{ lack }}. {{ rest }}
    end: topology spread
    steps: *steps
    remedies: [recreate-pod]

  host-port-taken:
    why: >-
      {{ workload }} needs {{ wants }} (hostPort), which is in use on
      {{ plural(alike, "usable node") }}: {{ node }} {{ lack }}.
      {{ oldPod == null ? rest : "The rollout's surge pod needs the place of the old pod " + oldPod + ", which stays until the new one is Ready (maxUnavailable)." }}
    end: host port taken
    steps: [*fits, *change, *no-surge]
    remedies: [recreate-pod]
