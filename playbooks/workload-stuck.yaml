id: workload-stuck
summary: A workload whose pods are refused before they exist, or whose rollout cannot go on.
symptoms:
  pods-not-created:
    title: &refused >-
      {{ count == 1 ? kind + " " + ns + "/" + name : string(count) + " workloads" }} cannot create pods
    severity: warning
    for: 5m
  job-not-started:
    title: *refused
    severity: warning
    # A quota is a common way to make Jobs take turns.
    for: 30m
  rollout-past-deadline:
    title: &stalled >-
      {{ count == 1 ? "The rollout of " + ns + "/" + name + " is" : string(count) + " rollouts are" }}
      stalled
    severity: warning
    # The Deployment's own progress deadline has passed already.
    for: 1m
  pending-past-deadline:
    title: >-
      {{ count > 1 ? "Pods of " + string(count) + " workloads" :
      (pods == 1 ? "A pod" : string(pods) + " pods") + " of " + ns + "/" + name }}
      {{ placed ? "cannot start" : (count == 1 && pods == 1 ? "is" : "are") + " stuck in Pending" }}
    severity: warning
    for: 1m
  rollout-stalled:
    title: *stalled
    severity: warning
    for: 20m
causes:
  rollout-waiting:
    why: >-
      {{ onlyPending ? "" : "The rollout of " + name + (pod != null ? " waits for pod " + pod + "." :
      " has stopped with " + string(updated) + " of " + string(desired) + " pods updated, and no pod shows why.") }}
    steps:
      - text: The rollout is moving
        when: '!onlyPending'
        check: 'false'
        evidence: '{{ updated }} of {{ desired }} new pods made; {{ ready }} Ready, old ones included'
        command: kubectl rollout history {{ kind }}/{{ name }} -n {{ ns }}
    remedies: [roll-back]

  controller-manager-down:
    why: No kube-controller-manager pod is ready, so {{ name }} gets no pods.
    steps:
      - text: kube-controller-manager is running
        check: 'false'
        command: kubectl get pods -n kube-system -l component=kube-controller-manager

  quota-exceeded:
    why: 'ResourceQuota {{ quota }} in {{ ns }} lets {{ name }} create no more pods: {{ overruns }}.'
    end: quota exceeded
    steps:
      - text: The quota has room for a pod
        check: 'false'
        evidence: '{{ overruns }}'
        command: kubectl describe resourcequota {{ quota }} -n {{ ns }}
      - text: For one more pod, its owner must raise {{ enough }}. Or free as much in the namespace
      - text: Then allow for the controller's back-off, which grows to about 17 minutes

  quota-needs-requests:
    why: 'ResourceQuota {{ culprit }} refuses the pods of {{ name }}, which must specify {{ said }}.'
    end: requests or limits missing
    steps:
      - &admitted
        text: The API server admits the pods
        check: 'false'
        command: kubectl get events -n {{ ns }} --field-selector reason=FailedCreate
      - text: Set them on every container, or give the namespace a LimitRange with defaults

  limit-range-refuses:
    why: >-
      A LimitRange in {{ ns }} refuses the pods of {{ name }}: {{ said }}.
      {{ vpa == null ? "" : "VerticalPodAutoscaler " + vpa + " sets their requests, and by default scales their limits too." }}
    end: LimitRange
    steps:
      - *admitted
      - text: Bring the pod's requests and limits within the range, or have the range changed
        command: kubectl describe limitrange -n {{ ns }}

  pod-security-refuses:
    why: 'Pod Security admission (PodSecurity {{ culprit }}) in {{ ns }} refuses the pods of {{ name }}: {{ said }}'
    end: Pod Security
    steps:
      - *admitted
      - text: Set the securityContext that it asks for. Lowering the level affects the whole namespace
        command: kubectl get namespace {{ ns }} --show-labels

  webhook-stops-pods:
    why: '{{ kind }} {{ name }} cannot create pods.'
    steps:
      - *admitted

  policy-refuses:
    why: 'Admission policy {{ culprit }} denies the pods of {{ name }}: {{ said }}'
    end: denied by policy
    steps:
      - *admitted
      - text: Make the pod template comply, or ask the policy's owner for an exception

  pod-dependency-missing:
    why: >-
      The pods of {{ name }} cannot be created: they name
      {{ what == "serviceaccount" ? "ServiceAccount" : what }} {{ culprit }}, which does not exist.
    end: '{{ culprit }} not found'
    steps:
      - *admitted
      - text: Create it, or correct the name in the pod template
        command: kubectl get {{ what }} -n {{ ns }}

  pod-creation-refused:
    why: 'The API server refuses the pods of {{ name }}: {{ said }}'
    end: pods refused
    steps:
      - *admitted
      - text: Mend what the error names
