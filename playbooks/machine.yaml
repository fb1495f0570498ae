id: machine
summary: A Cluster API Machine that is stuck, and the checks that suit every cause.
symptoms:
  machine-deleting:
    title: '{{ count > 1 ? string(count) + " Machines are" : "Machine " + name + " is" }} stuck in Deleting'
    # Its owner makes no replacement until it is gone.
    severity: critical
    for: 20m
  machine-provisioning:
    title: '{{ count > 1 ? string(count) + " Machines are" : "Machine " + name + " is" }} stuck provisioning'
    severity: warning
    for: 20m
  control-plane-machine-provisioning:
    title: Control-plane Machine {{ name }} of {{ cluster }} is stuck provisioning
    severity: critical
    for: 20m
  machine-unhealthy:
    title: '{{ count > 1 ? string(count) + " Machines are" : "Machine " + name + " is" }} unhealthy, and not being replaced'
    severity: warning
    for: 20m
causes:
  machine-not-deleted:
    why: ''
    steps:
      - &kubelet
        text: The Machine's kubelet is reporting
        when: checks.kubelet != null
        check: checks.kubelet.ok
        evidence: '{{ checks.kubelet.note }}'
      - text: No workload pods remain on its node
        when: checks.pods != null
        check: checks.pods.ok
        evidence: '{{ checks.pods.note }}'
      - text: No volumes remain on its node
        when: checks.volumes != null
        check: checks.volumes.ok
        evidence: '{{ checks.volumes.note }}'
      - &address
        text: No other node has its IP address
        when: checks.address != null
        check: checks.address.ok
        evidence: '{{ checks.address.note }}'
      - &control-plane
        text: All control-plane nodes are up
        when: checks.controlPlane != null
        check: checks.controlPlane.ok
        evidence: '{{ checks.controlPlane.note }}'
      - &quorum
        text: etcd has quorum
        when: checks.quorum != null
        check: checks.quorum.ok
        evidence: '{{ checks.quorum.note }}'
      - &services
        text: kubelet and containerd run on the host
        when: checks.services != null
        check: checks.services.ok
        evidence: '{{ checks.services.note }}'
        command: ssh {{ checks.login }} systemctl status kubelet containerd
      - &services-by-hand
        text: See whether kubelet and containerd run on the host
        when: checks.login != null && checks.services == null
        command: ssh {{ checks.login }} systemctl status kubelet containerd
      - &kubeconfig
        text: Commands about nodes, pods and volumes need the workload cluster's kubeconfig
        when: checks.elsewhere && checks.kubelet != null
        command: clusterctl get kubeconfig {{ cluster }} -n {{ ns }}
    warnings:
      - kubectl delete --force does nothing to a Machine that is already Deleting.

  machine-without-node:
    why: Machine {{ name }} has no Node yet.
    steps:
      - *control-plane
      - *quorum
      - *address
      - &cas
        text: Its registry CAs are valid, and match the rest of the cluster
        when: checks.cas != null
        check: checks.cas.ok
        evidence: '{{ checks.cas.note }}'
      - *services
      - *services-by-hand
      - text: The registry CAs on the host are valid, and as configured
        when: checks.hostCas != null
        check: checks.hostCas.ok
        evidence: '{{ checks.hostCas.note }}'
      - text: Read the registry CAs on the host
        when: checks.login != null && checks.hostCas == null && checks.login.startsWith("capv@")
        command: >-
          ssh {{ checks.login }} 'find /etc/containerd -name "*.crt" -print -exec openssl x509
          -noout -subject -enddate -fingerprint -sha256 -in {} \;'

  machine-broken:
    why: ''
    steps:
      [*kubelet, *address, *control-plane, *quorum, *cas, *services, *services-by-hand, *kubeconfig]

  reconciliation-paused:
    why: >-
      {{ kind }} {{ name }} is paused by {{ annotated ? "the cluster.x-k8s.io/paused annotation" : "spec.paused" }},
      so no controller acts on it.
    end: paused
    steps:
      - text: '{{ kind }} {{ name }} is not paused'
        check: 'false'
      - text: Find out who paused it. clusterctl move, backups and upgrades pause on purpose
        command: kubectl get {{ kind }} {{ name }} -n {{ ns }} -o yaml --show-managed-fields
    warnings:
      - Do not remove its finalizer instead. The VM would be left running.
    remedies: [resume]

  provider-controller-down:
    why: The controller of provider {{ provider }} ({{ controller }}) is not running, so nothing acts on {{ kind }} {{ name }}.
    end: controller down
    steps:
      - text: The provider's controller is Ready
        check: 'false'
        command: kubectl get deployments,pods -n {{ controllerNs }}

  workload-cluster-cut-off:
    why: >-
      Cluster API cannot reach the workload cluster's API {{ endpoint == null ? "server" : "server at " + endpoint }},
      so it can neither see nor drain Nodes{{ message == "" ? "" : ": " + message }}.
    end: API server unreachable
    steps:
      - text: Check the control-plane VMs and the load balancer or virtual IP in front of them
      - text: Check that the client certificate in the cluster's kubeconfig Secret has not expired

  node-never-ready:
    why: 'Node {{ node }} has joined, but is still NotReady, which holds up any rollout: {{ report }}.'
    end: Node never Ready
    steps:
      - text: In the workload cluster, check that the CNI's pod runs on this node
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}

  too-many-unhealthy:
    why: >-
      MachineHealthCheck {{ name }} has stopped replacing unhealthy Machines, because more are
      unhealthy than its limit (maxUnhealthy) allows. {{ report }}.
    end: remediation stopped
    steps:
      - text: The health check allows remediation
        check: 'false'
        command: kubectl describe machinehealthcheck {{ name }} -n {{ ns }}
      - text: Look for what the Machines share, such as a host, a datastore or a network, and mend that first
    warnings:
      - Raising the limit replaces them all at once, and the replacements may fail in the same way.

  remediation-refused:
    why: >-
      Machine {{ name }} is unhealthy ({{ report }}), and {{ owner }} has not replaced
      it{{ refusal == "" ? "" : ": " + refusal }}.
    end: not remediated
    steps:
      - text: Bring the Machine's VM or kubelet back if you can. That needs no replacement
        command: kubectl describe machine {{ name }} -n {{ ns }}
    warnings:
      - If it is a control-plane Machine, deleting it by hand can cost etcd its quorum.

  machine-has-no-remediation:
    why: Machine {{ name }} is broken ({{ report }}), and nothing has asked for it to be replaced.
    end: no remediation
    steps:
      - text: See whether its VM still exists. If it is lost, delete the Machine, and its owner makes another
        command: kubectl describe machine {{ name }} -n {{ ns }}
      - text: A MachineHealthCheck that selects it would do that, unless too many Machines are unhealthy
        command: kubectl get machinehealthchecks -n {{ ns }}
