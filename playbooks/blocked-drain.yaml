id: blocked-drain
summary: A node that cannot be emptied, whoever drains it.
symptoms:
  drain-stalled:
    title: 'The drain of {{ count > 1 ? string(count) + " nodes" : name }} is blocked'
    severity: critical
    for: 10m
causes:
  drain-blocked:
    why: >-
      {{ drainer == null ? "The drain" : drainer }} cannot evict
      {{ size(pods) == 1 ? pods[0] : plural(size(pods), "pod") }} from {{ name }}{{
      size(others) == 0 ? "" : " (also held by " + others[0] + (size(others) > 1 ? " and more)" : ")") }}.
    steps:
      - text: Every pod left on the node can be evicted
        check: 'false'
        evidence: 'Held: {{ pods }}'
        command: kubectl get pods -A -o wide --field-selector spec.nodeName={{ name }}
      - text: Nothing else holds the drain
        when: size(others) > 0
        check: 'false'
        evidence: Also {{ others }}
      - text: Run the drain again after the fix, if it has timed out
        when: drainer == null
        command: kubectl drain {{ name }} --ignore-daemonsets
    warnings:
      - Do not force-delete the pods or drain with --disable-eviction. Both bypass what protects them.
      - '{{ rke2Advice }}'
      - '{{ retryNote }}'
    remedies: [abandon-drain]

  drain-waits-for-terminating:
    why: >-
      The drain of {{ name }} waits for {{ pod }}, which is already Terminating.
      {{ hasBudget ? "" : "Changing a disruption budget would do nothing." }}
    for: 5m
    steps:
      - text: The evicted pods have gone
        check: 'false'
        evidence: '{{ pod }} is past its grace period'
        command: kubectl describe pod {{ pod }} -n {{ podNs }}
    warnings: ['{{ rke2Advice }}', '{{ retryNote }}']

  upgrade-pod-drains:
    why: Upgrade pod {{ name }} waits for the drain of its node.
    for: 10m

  drain-pods-stopping:
    why: The drain of {{ name }} waits for {{ pods }} to stop, within the grace period.
    quiet: true

  drain-waits-out-grace:
    why: >-
      The drain of {{ name }} waits for pod {{ podNs }}/{{ pod }}, which was evicted and has not exited. Its
      terminationGracePeriodSeconds of {{ grace }} lets it run until {{ deadline }}.
    end: long grace period
    for: 1h
    steps:
      - text: See whether it is finishing its work, or ignores SIGTERM or hangs in a preStop hook
        command: kubectl logs {{ pod }} -n {{ podNs }} --all-containers --tail=50
      - text: If its owners agree to cut it short, delete it again with a shorter grace period
        command: kubectl delete pod {{ pod }} -n {{ podNs }} --grace-period=30

  drain-has-deadline:
    why: >-
      Protected pods hold {{ name }} until its terminationGracePeriod ends at {{ deadline }}.
      Karpenter will then delete them.
    quiet: true

  drain-eviction-fails:
    why: '{{ drainer == null ? "The drain" : drainer }} cannot evict {{ pods }} from {{ name }}.'
    remedies: [abandon-drain]

  drain-not-evicting:
    why: >-
      {{ drainer == null ? "The drain" : drainer }} has not evicted {{ pods }} from {{ name }}.
      {{ seesBudgets ? "No disruption budget stands in the way." : "No disruption budget could be read." }}
      {{ size(marked) > 0 ? "Annotated karpenter.sh/do-not-evict, for which old releases wait:" : "" }} {{ marked }}{{ size(marked) > 0 ? "." : "" }}
      {{ message == null ? "" : "Last error: " + message }}
    end: not evicted
    for: 30m
    steps:
      - text: No admission webhook refuses the eviction
        command: kubectl drain {{ name }} --ignore-daemonsets --dry-run=server --timeout=20s
      - text: The drainer is running. Its log says what it last tried

  do-not-disrupt:
    why: >-
      Pod {{ ns }}/{{ name }} is annotated karpenter.sh/do-not-disrupt, and no
      terminationGracePeriod ends the wait, so Karpenter waits for as long as it runs.
    end: do-not-disrupt
    steps: &do-not-disrupt-steps
      - text: Ask the owners of {{ workload }} whether it can be interrupted now. If so
        command: kubectl annotate pod {{ name }} -n {{ ns }} karpenter.sh/do-not-disrupt-
      - text: To bound future waits, set spec.template.spec.terminationGracePeriod on the NodePool
    warnings: &keep-finalizer
      - Do not remove the karpenter.sh/termination finalizer. The machine would keep running, unmanaged.
    remedies: [allow-disruption]

  do-not-disrupt-job:
    why: >-
      Job pod {{ ns }}/{{ name }} is annotated karpenter.sh/do-not-disrupt, so Karpenter waits until
      it finishes. No terminationGracePeriod ends the wait.
    end: do-not-disrupt
    for: 1h
    steps: *do-not-disrupt-steps
    warnings: *keep-finalizer
    remedies: [allow-disruption]

  do-not-disrupt-for-now:
    why: >-
      karpenter.sh/do-not-disrupt protects pod {{ ns }}/{{ name }} for {{ value }} from its start.
      Karpenter will then evict it.
    quiet: true

  drain-waits-for-completion:
    why: >-
      Pod {{ ns }}/{{ name }} is labelled cluster.x-k8s.io/drain=wait-completed, so Cluster API
      waits until it finishes.
    end: wait-completed
    for: 1h
    steps:
      - text: Ask the owners of {{ workload }} whether it can be interrupted now. If so
        command: kubectl label pod {{ name }} -n {{ ns }} cluster.x-k8s.io/drain-
