id: openshift-upgrade
summary: An OpenShift upgrade that has stopped moving.
cli: oc
symptoms:
  upgrade-stalled:
    title: The upgrade to {{ version }} is stuck
    severity: critical
    for: 15m
causes:
  upgrade-failing:
    why: 'The cluster-version operator reports {{ reason }}: {{ message }}'
    steps:
      - text: Read the operator's own account
        command: oc adm upgrade

  cleanup-pod-pending:
    why: The upgrade waits for a cleanup pod to remove an outdated CRD.
    steps:
      - text: The cleanup pod is running
        check: 'false'
        evidence: '{{ pod }} is Pending'
        command: oc get pod {{ pod }} -n openshift-machine-config-operator -o wide

  masters-lack-control-plane-label:
    why: >-
      The pod needs a node labelled node-role.kubernetes.io/control-plane, but
      {{ plural(size(masters), "master carries", "masters carry") }} only the older master label,
      as on clusters installed before 4.12. This affects 4.19.12 and 4.19.13, and is fixed in 4.19.14.
    end: no matching node
    steps:
      - text: The masters have the control-plane label
        check: 'false'
        evidence: 0 of {{ size(masters) }}
        command: oc label node -l node-role.kubernetes.io/master node-role.kubernetes.io/control-plane=
      - text: A master is Ready
        check: ready > 0
        evidence: '{{ ready }} of {{ size(masters) }}'
    warnings:
      - Do not label workers, delete the CRD by hand or force the upgrade.
    remedies: [label-masters]
