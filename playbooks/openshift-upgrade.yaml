id: openshift-upgrade
summary: An OpenShift upgrade that has stopped moving.
cli: oc
symptoms:
  upgrade-stalled:
    title: The upgrade to {{ version }} is stuck
    severity: critical
    for: 15m
  upgrade-not-moving:
    title: The upgrade to {{ version }} is stuck
    severity: critical
    for: 30m
  upgrade-not-started:
    title: The upgrade to {{ version }} has not started
    severity: warning
    for: 15m
causes:
  upgrade-waits-for-operator:
    why: The upgrade waits for the {{ operator }} operator.
    steps:
      - text: Every cluster operator has updated and is healthy
        check: 'false'
        evidence: Waiting for {{ operator }}
        command: oc get clusteroperators
    warnings: &never-force
      - Do not force the upgrade or roll it back. OpenShift supports no rollback.

  operator-waits-for-pod:
    why: Operator {{ name }} is {{ state }}, and its pod {{ podNs }}/{{ pod }} is down.
    steps:
      - text: The operator's pods are running
        check: 'false'
        evidence: '{{ message }}'
        command: oc describe pod {{ pod }} -n {{ podNs }}

  guarded-pod-down:
    why: That guard pod only mirrors the health of static pod {{ pod }}, which is down.
    steps:
      - text: The static pod is Ready
        check: 'false'
        command: oc describe pod {{ pod }} -n {{ ns }}

  upgrade-agent-down:
    why: The update needs the {{ agent }}, whose pod {{ pod }} is down.
    steps:
      - text: The {{ agent }} is running
        check: 'false'
        command: oc describe pod {{ pod }} -n {{ podNs }}

  operator-faulty:
    why: 'Operator {{ name }} is {{ state }}{{ message == null ? "." : ": " + message }}'
    steps: &inspect-operator
      - text: Read the operator's conditions
        command: oc describe clusteroperator {{ name }}
      - text: Collect its logs and objects, for yourself or for support
        command: oc adm inspect clusteroperator/{{ name }}

  operator-slow:
    why: >-
      Operator {{ name }} is {{ state }}, with no sign of progress.
      {{ message == null ? "" : "It says: " + message }}
    for: 90m
    steps: *inspect-operator

  upgrade-idle:
    why: 'No operator is updating, and none reports a fault. The upgrade says: {{ message }}'
    for: 90m
    steps:
      - text: Read the cluster-version operator's log
        command: oc logs -n openshift-cluster-version deployment/cluster-version-operator --tail=100
    warnings: *never-force

  upgrade-in-progress:
    why: 'The upgrade reports no failure: {{ message }}'
    quiet: true

  admin-ack-missing:
    why: >-
      The release is not accepted until an administrator acknowledges
      {{ size(acks) > 0 ? acks : ["its gate"] }} in ConfigMap admin-acks (AdminAckRequired):
      {{ detail }}
    end: no admin acknowledgement
    steps:
      - text: Read each gate, and check that nothing in the cluster uses what it says is removed
        command: oc get configmap admin-gates -n openshift-config-managed -o yaml
      - text: Then give the acknowledgement yourself. It is your word that the cluster is ready
        when: size(acks) > 0
        command: oc patch configmap admin-acks -n openshift-config --type=merge -p {{ patch }}
      - text: Then set the gate's key to "true". It is your word that the cluster is ready
        when: size(acks) == 0
        command: oc edit configmap admin-acks -n openshift-config
    warnings: &never-skip-checks
      - Do not use --force. It skips the signature check and every other precondition.

  release-precondition-failed:
    why: 'The release was never accepted, because a precondition failed: {{ detail }}'
    end: release not accepted
    steps:
      - text: See what keeps the cluster from upgrading
        command: oc adm upgrade
      - &withdraw
        text: Or withdraw the request. Nothing has been changed yet
        command: oc adm upgrade --clear
    warnings: *never-skip-checks

  release-request-invalid:
    why: 'The request for the release is invalid, so nothing has begun: {{ detail }}'
    end: release not accepted
    steps:
      - text: See which releases are available, and ask for one of them
        command: oc adm upgrade
      - *withdraw

  release-not-retrieved:
    why: 'The release was never accepted, because it could not be fetched or verified: {{ detail }}'
    end: release not accepted
    steps:
      - text: The masters can pull the release image, through the mirror or proxy if there is one
        command: oc get pods -n openshift-cluster-version
      - text: In a disconnected cluster, the release's signature ConfigMap has been applied
        command: oc get configmap -n openshift-config-managed -l release.openshift.io/verification-signatures
      - *withdraw
    warnings: *never-skip-checks

  upgrade-failing:
    why: 'The cluster-version operator reports {{ reason }}: {{ message }}'
    steps:
      - text: Read the operator's own account
        command: oc adm upgrade
    warnings: *never-force

  upgrade-cannot-apply:
    why: The cluster-version operator cannot apply one of the release's objects.
    steps:
      - text: Read the operator's own account
        command: oc adm upgrade
    warnings: *never-force

  cleanup-pod-pending:
    why: The upgrade waits for a cleanup pod to remove an outdated CRD.
    steps:
      - text: The cleanup pod is running
        check: 'false'
        evidence: '{{ pod }} is Pending'
        command: oc get pod {{ pod }} -n openshift-machine-config-operator -o wide

  cleanup-pod-unread:
    why: The upgrade fails on CRD machineconfignodes, most likely for want of a cleanup pod, which could not be read.
    steps:
      - text: The pod of machine-config-nodes-crd-cleanup is Pending
        command: oc get pods -n openshift-machine-config-operator -o wide

  masters-lack-control-plane-label:
    why: >-
      The pod needs a node labelled node-role.kubernetes.io/control-plane, but
      {{ plural(size(masters), "master carries", "masters carry") }} only the older master label,
      as on clusters installed before 4.12. This affects 4.19.12 and 4.19.13, and is fixed in 4.19.14.
    end: no matching node
    steps:
      - text: The masters have the control-plane label
        check: 'false'
        evidence: '{{ total - size(masters) }} of {{ total }}'
        command: oc label node -l node-role.kubernetes.io/master node-role.kubernetes.io/control-plane=
      - text: A master is Ready
        check: ready > 0
        evidence: '{{ ready }} of {{ size(masters) }}'
    warnings:
      - Do not label workers, delete the CRD by hand or force the upgrade.
    remedies: [label-masters]
