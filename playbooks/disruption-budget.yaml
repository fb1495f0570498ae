id: disruption-budget
summary: Why a PodDisruptionBudget lets no pod be evicted.
causes:
  budget-spent:
    why: >-
      PodDisruptionBudget {{ name }} is spent: {{ arithmetic }}; {{ plural(healthy, "is", "are") }} healthy,
      and {{ sibling }} is {{ state }}.
      {{ hasHeadroom ? "" : "It would allow no eviction even with every replica healthy." }}
    for: 10m
    steps:
      - &allows
        text: The budget allows an eviction
        check: 'false'
        evidence: '{{ arithmetic }}; {{ plural(healthy, "is", "are") }} healthy'
        command: kubectl get pdb {{ name }} -n {{ ns }}
      - &headroom
        text: It will allow one once every replica is healthy
        check: hasHeadroom
        evidence: '{{ plural(replicas, "replica") }} wanted'
    warnings: &keep-budget
      - Do not delete the budget. Nothing would put it back.
    remedies: [add-replica, evict-unhealthy, relax-budget, open-budget]

  budget-lacks-replicas:
    why: >-
      PodDisruptionBudget {{ name }} is spent: {{ arithmetic }}; {{ plural(healthy, "is", "are") }} healthy of
      {{ replicas }} wanted, and no replacement pod exists.
    end: no replacement
    for: 10m
    steps: [*allows, *headroom]
    warnings: *keep-budget
    remedies: [relax-budget, open-budget]

  unready-pod-protected:
    why: By default a budget that is short of healthy pods protects even an unready one.
    steps:
      - text: The budget lets unhealthy pods be evicted
        check: 'false'
        evidence: unhealthyPodEvictionPolicy is not AlwaysAllow

  budget-single-replica:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} can never allow an eviction: {{ arithmetic }}, and {{ apps }} has
      a single healthy replica.
    end: single replica
    steps:
      - *allows
      - text: For good, run two replicas, or accept a short outage with maxUnavailable 1
    warnings: *keep-budget
    remedies: &make-room [add-replica, relax-budget, open-budget]

  budget-needs-all:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} can never allow an eviction: {{ arithmetic }}, and {{ apps }} has
      only {{ plural(replicas, "replica") }}.
    end: no replica to spare
    steps:
      - *allows
      - &use-max-unavailable
        text: For good, use maxUnavailable 1, which leaves room at any replica count
    warnings: *keep-budget
    remedies: *make-room

  budget-at-autoscaler-floor:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} allows no eviction: {{ arithmetic }}, and HorizontalPodAutoscaler
      {{ autoscaler }} holds {{ apps }} at its minReplicas of {{ floor }}.
    end: autoscaler at its floor
    steps:
      - *allows
      - text: For good, keep minReplicas above what the budget needs
        command: kubectl get hpa {{ autoscaler }} -n {{ ns }}
    warnings: *keep-budget
    remedies: *make-room

  budget-allows-none:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} forbids every eviction of {{ apps }}, however many replicas run:
      {{ arithmetic }}.
    end: no eviction allowed
    steps: [*allows, *use-max-unavailable]
    warnings: *keep-budget
    remedies: [relax-budget, open-budget]

  budget-kept-closed:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} allows no eviction: {{ arithmetic }}, and {{ apps }} has
      {{ replicas == 1 ? "a single replica" : "only " + plural(replicas, "replica") }}.
      {{ owner }} manages it, and may keep it closed on purpose.
      {{ ownerSays == null ? "" : "It reports " + ownerSays }}
    end: closed by its operator
    steps:
      - *allows
      - text: Have the operator move the pod, by a switchover, a migration, another replica or its maintenance mode
      - text: If it should have done so by itself, read its log
    warnings: &leave-to-operator
      - Do not edit or delete the budget. It may guard a primary or the last copy of some data.
    remedies: *make-room

  budget-selects-role:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} allows no eviction: {{ arithmetic }}, and its selector matches only
      {{ selected }}, not {{ leftOut }} of the same workload. Such a budget usually guards a primary (leader).
    end: guards a primary
    steps:
      - *allows
      - text: Move the role to a pod on another node, by a switchover. The drain then goes on
      - text: If the selector was meant to match every replica, correct it
        command: kubectl describe pdb {{ name }} -n {{ ns }}
    warnings: *leave-to-operator

  budget-closed-for-peer:
    why: >-
      {{ owner }} keeps PodDisruptionBudget {{ ns }}/{{ name }} closed, most likely because
      its pod {{ peer }} is down.
    end: closed by its operator
    steps:
      - *allows
      - text: The operator's other pods are healthy
        check: 'false'
        evidence: '{{ peer }} is down'
        command: kubectl describe pod {{ peer }} -n {{ ns }}
    warnings: *leave-to-operator

  budgets-overlap:
    why: >-
      {{ size(budgets) }} PodDisruptionBudgets select pod {{ ns }}/{{ name }}: {{ budgets }}. The eviction API
      refuses a pod with more than one, whatever they allow, so relaxing them would do nothing.
    end: overlapping budgets
    steps:
      - text: Only one budget selects the pod
        check: 'false'
        evidence: '{{ budgets }}'
        command: kubectl describe pdb {{ budgets }} -n {{ ns }}
      - text: Have their owners narrow a selector, or remove the duplicate, so that one is left
    warnings:
      - Do not delete all of them. The pods would be left without protection.

  budget-uncomputable:
    why: >-
      PodDisruptionBudget {{ ns }}/{{ name }} cannot be computed, so it allows no eviction: {{ fault }}.
      {{ stray == null ? "" : "Its selector matches pod " + stray + " of " + strayOwner + "." }}
    end: cannot be computed
    steps:
      - text: The disruption controller can count the budget's pods
        check: 'false'
        evidence: '{{ fault }}'
        command: kubectl describe pdb {{ name }} -n {{ ns }}
      - text: >-
          Narrow the selector to one workload, or use a whole number for minAvailable. Percentages
          and maxUnavailable need a controller with a replica count
    warnings: *keep-budget
    remedies: [relax-budget, open-budget]

  budget-status-stale:
    why: >-
      The status of budget {{ ns }}/{{ name }} is stale:
      it {{ healthy < ready ? "counts " + string(healthy) + " healthy" : "allows no eviction" }}, but
      {{ plural(ready, "pod is", "pods are") }} Ready. Evictions go by the status, which
      kube-controller-manager has not updated.
    end: stale status
    for: 5m
    steps:
      - *allows
      - &controller-runs
        text: kube-controller-manager has a leader that renews its lease
        command: kubectl get lease kube-controller-manager -n kube-system -o yaml

  budget-unprocessed:
    why: >-
      kube-controller-manager has not processed budget {{ ns }}/{{ name }} since it was last edited,
      and until then every eviction is refused.
    end: not processed
    for: 2m
    steps:
      - text: The budget's status is current
        check: 'false'
        evidence: generation {{ generation }}, observed {{ observed }}
      - *controller-runs
