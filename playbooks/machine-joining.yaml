id: machine-joining
summary: A Cluster API Machine whose VM runs but never becomes a Node, and etcd members in the way.
symptoms:
  control-plane-blocked:
    title: The control plane of {{ cluster }} is unhealthy
    severity: critical
    for: 20m
causes:
  node-never-joined:
    why: >-
      Its VM is provisioned, but no Node has {{ providerID == null ? "registered" : "registered with providerID " + providerID }}.
      {{ report == "" ? "" : "Cluster API reports: " + report + "." }}
      Why {{ isFirst ? "the first control-plane node did not come up (its bootstrap, or the control plane endpoint)" : "the kubelet did not join" }}
      {{ report == "" && !nodesUnread ? "shows only" : "may show" }} on the host.
      {{ nodesUnread ? "Nodes could not be read: it may also have joined, and got no providerID from the cloud controller manager." : "" }}
      {{ loops ? "A MachineHealthCheck keeps replacing these Machines at its node startup timeout." : "" }}
    end: kubelet never joined
    # From when the VM was ready.
    for: 10m
    steps:
      - text: In the workload cluster, look for a Node without a providerID
        when: nodesUnread
        command: kubectl get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID
      - text: On the host, read the bootstrap log. Look for image pulls, certificates, the clock and an expired token
        command: sudo tail -n 100 /var/log/cloud-init-output.log
      - text: From the host, check that the API endpoint answers
        when: endpoint != null
        command: >-
          curl -k {{ "https://" + (endpoint.contains(":") ? "[" + endpoint + "]" : endpoint) + ":" + string(port) + "/healthz" }}
    warnings:
      - A replacement sticks in the same way until the cause is gone, and takes the logs with it.
    remedies: [replace-machine, replace-registry-ca]

  provider-id-missing:
    why: >-
      Node {{ node }} has registered, but has no providerID, so Cluster API cannot match it to the Machine.
      {{ uninitialized ? "It keeps the uninitialized taint: the cloud controller manager has not set it up." : "The cloud controller manager or the kubelet should have set it." }}
    end: Node has no providerID
    steps:
      - text: The Node has a providerID
        check: 'false'
      - text: In the workload cluster, check that the cloud controller manager runs, and read its log
        command: kubectl get pods -A | grep -E 'cloud-controller|cpi|ccm'

  provider-id-differs:
    why: >-
      Node {{ node }} has providerID {{ found }}, but the Machine has {{ wanted }}, so Cluster API
      does not match them.
    end: providerID mismatch
    steps:
      - text: If the Node is left from an earlier VM of this name, delete it, and restart the new VM's kubelet
        command: kubectl get node {{ node }} -o wide
      - text: Otherwise correct the kubelet's provider-id, or the cloud controller's settings

  node-not-linked:
    why: >-
      Node {{ node }} has joined with the right providerID, but Cluster API has not linked it. Its
      controller may be unable to reach the workload cluster.
    end: Node not linked
    steps:
      - text: Read the Machine controller's log for this Machine
        command: kubectl logs -n capi-system deployment/capi-controller-manager | grep {{ name }}

  address-conflict:
    why: Its VM has not joined, and has a duplicate IP address. {{ address }} is also that of {{ holder }}.
    end: duplicate IP address
    steps:
      - text: Take static and virtual addresses out of the DHCP scope or IP pool, and check that no two ranges overlap
    warnings:
      - ssh to this address may reach the other host.
    remedies: [replace-machine]

  registry-ca-expired:
    why: >-
      Its VM has not joined, and its registry CA certificate {{ fault }}, so containerd cannot pull
      images from that registry.
    end: registry CA expired
    steps: &ca-steps
      - text: Get the current CA from whoever runs the registry, and confirm its fingerprint with them
      - text: A Machine gets its files at first boot only, so replace this one once the CA is corrected
    remedies: [replace-registry-ca, replace-machine]

  registry-ca-differs:
    why: >-
      Its VM has not joined, and its registry CA certificate {{ fault }}. No Machine has joined
      with this CA, so image pulls may be failing on the mismatch.
    end: registry CA mismatch
    steps: *ca-steps
    remedies: [replace-registry-ca, replace-machine]

  control-plane-held:
    why: '{{ kind }} {{ name }} neither scales nor rolls out until it is healthy.'
    steps:
      - text: All control-plane nodes are up
        check: checks.controlPlane.ok
        evidence: '{{ checks.controlPlane.note }}'
      - text: etcd has quorum
        check: checks.quorum.ok
        evidence: '{{ checks.quorum.note }}'

  control-plane-component-down:
    why: 'A control-plane component fails its preflight check: {{ report }}.'
    end: component unhealthy
    for: 5m
    steps:
      - text: In the workload cluster, check the node and read the log of the static pod that it names
        command: kubectl get pods -n kube-system -l tier=control-plane -o wide

  etcd-member-orphaned:
    why: >-
      etcd still lists the stale {{ size(members) == 1 ? "member" : "members" }} {{ members }}, with no
      corresponding Machine. No new control-plane node can join while a member is down.
    end: stale etcd member
    for: 5m
    steps:
      - text: Every etcd member has a Machine
        check: 'false'
        evidence: '{{ members }}'
        command: &member-list >-
          kubectl exec -n kube-system {{ pod }} -- etcdctl --cacert=/etc/kubernetes/pki/etcd/ca.crt
          --cert=/etc/kubernetes/pki/etcd/peer.crt --key=/etc/kubernetes/pki/etcd/peer.key member list -w table
      - text: Take an etcd snapshot before any member is removed
    warnings: &etcd-warnings
      - Never remove a member only because it is out of quorum. It may be joining or rebooting.
    remedies: [remove-etcd-member]

  etcd-member-never-started:
    why: >-
      etcd member {{ members }} was added but never started, so it has no name and no corresponding
      Machine. No other member can join until it starts or is removed.
    end: etcd member never started
    for: 15m
    steps:
      - text: Find the host at the member's peer address, and read its etcd log
        command: *member-list
      - text: If no VM has that address any more, take a snapshot and remove the member by hand
    warnings: *etcd-warnings
    remedies: [remove-etcd-member]

  etcd-unhealthy:
    why: 'The etcd cluster of {{ cluster }} is unhealthy{{ message == "" ? "" : ": " + message }}.'
    end: etcd unhealthy
    for: 10m
    steps:
      - text: In the workload cluster, list the members
        command: *member-list
      - text: Bring back the member that is down, or clear the alarm. If it has a Machine, let the control plane replace it
    warnings: *etcd-warnings
