id: machine-deleting
summary: The stage at which the deletion of a Cluster API Machine or Cluster has stopped.
symptoms:
  cluster-deleting:
    title: Cluster {{ name }} is stuck in Deleting
    severity: warning
    for: 45m
  cluster-part-deleting:
    title: '{{ kind }} {{ name }} is stuck in Deleting'
    severity: warning
    for: 45m
causes:
  stage-will-time-out:
    why: Machine {{ name }} is about to reach its timeout for the {{ stage }}, and will then go on by itself.
    quiet: true

  deletion-hook-held:
    why: >-
      Machine {{ name }} waits for the {{ stage }} hook {{ hook }}, an annotation that
      {{ owner == "" ? "its controller" : "its owner " + owner }} has not
      removed. {{ size(others) > 0 ? "Also set:" : "" }} {{ others }}{{ size(others) > 0 ? "." : "" }}
    end: hook not released
    steps:
      - text: The hook's owner is running
        check: 'ownerPod == null ? null : ownerRuns'
        evidence: '{{ ownerPod != null ? ownerPod : ownerRuns == null ? "Pods cannot be read" : "No pod here is named after it" }}'
      - text: Ask the hook's owner whether its work on this Machine is done
        command: kubectl get machine {{ name }} -n {{ ns }} -o yaml --show-managed-fields
    remedies: [release-hook]

  etcd-hook-held:
    why: >-
      Machine {{ name }} waits for the {{ stage }} hook {{ hook }}, which the control plane
      releases once it has removed the Machine's etcd
      member. {{ nodeGone ? "The Machine's Node no longer exists, so that removal may never be confirmed." : "" }}
    end: hook not released
    steps:
      - text: Read the log of the control-plane provider, which says why the member is not removed
        command: kubectl get pods -A -l cluster.x-k8s.io/provider
      - text: Only once etcdctl member list no longer shows this member, release the hook by hand
        when: hook != "kcp-cleanup"
        command: kubectl annotate machine {{ name }} -n {{ ns }} {{ annotation + "-" }}
    warnings:
      - Do not remove the Machine's finalizer or delete another control-plane Machine. Either can cost etcd its quorum.
    remedies: [release-hook]

  machine-draining:
    why: >-
      Machine {{ name }} is deleted only once its node has
      drained. {{ report == "" ? "" : "Cluster API reports: " + report + "." }}
    remedies: [skip-drain]

  drain-reported:
    why: >-
      Machine {{ name }} waits for the drain of its node{{ silent ? ", which is unreachable" : notReady ? ", which is NotReady" : "" }}.
      {{ report == "" ? "" : "Cluster API reports: " + report + "." }}
      The node's pods and disruption budgets could not be examined.
    end: drain not finished
    steps:
      - text: In the workload cluster, list the node's pods
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}
      - text: Look for a disruption budget that allows 0 disruptions
        command: kubectl get pdb -A
    remedies: [skip-drain]

  termination-reported:
    why: >-
      The drain of Machine {{ name }} waits for pods that are already Terminating, so no disruption budget
      holds it. Cluster API reports: {{ report }}. The pods themselves could not be examined.
    end: pods still Terminating
    # They may be within a long grace period.
    for: 1h
    steps:
      - text: In the workload cluster, look at the pods' grace periods and finalizers
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}

  completion-reported:
    why: >-
      The drain of Machine {{ name }} waits for pods that are marked wait-completed. Cluster API
      reports: {{ report }}.
    end: wait-completed
    for: 1h
    steps:
      - text: Ask the pods' owners whether they can be interrupted now
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}

  machine-awaits-detach:
    why: >-
      Machine {{ name }} has drained, and waits for {{ size(volumes) == 1 ? "volume" : "volumes" }}
      {{ volumes }} to detach.
      {{ size(daemons) > 0 ? "A drain does not evict these DaemonSet pods, which mount claims:" : "" }} {{ daemons }}{{ size(daemons) > 0 ? "." : "" }}
    warnings: &disk-loss
      - Skipping the wait or removing the finalizer deletes the VM with its disks attached, which can destroy them.
    remedies: [skip-detach-wait, remove-machine-finalizer]

  node-lists-volumes:
    why: >-
      Machine {{ name }} waits for volumes to detach. Its Node still lists {{ volumes }} as
      attached, but no VolumeAttachment that could be read says so.
    end: volume still listed
    steps:
      - text: At the storage provider, see whether the disks are still attached to the VM
        command: kubectl get node {{ node }} -o jsonpath='{.status.volumesAttached}'
    warnings: *disk-loss
    remedies: [skip-detach-wait]

  detach-reported:
    why: >-
      Machine {{ name }} has drained, and waits for its volumes to
      {{ silent ? "detach from a node that is unreachable, whose kubelet cannot confirm the unmount" : "detach" }}.
      {{ report == "" ? "" : "Cluster API reports: " + report + "." }}
      The volumes themselves could not be examined.
    end: volumes not detached
    steps:
      - text: In the workload cluster, list the node's attachments
        command: kubectl get volumeattachments | grep {{ node }}
      - text: If the VM is off for good, mark its node out of service there
        when: silent
        command: kubectl taint node {{ node }} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
    warnings: *disk-loss
    remedies: [skip-detach-wait]

  machine-awaits-provider:
    why: Machine {{ name }} waits for its {{ stage }} ({{ awaited }}) to be deleted.
    remedies: [remove-machine-finalizer]

  provider-cannot-delete:
    why: >-
      The provider has not finished deleting {{ source == kind ? "" : "the " + source + " of" }} {{ kind }} {{ name }}, which keeps
      {{ size(finalizers) > 0 ? "the finalizer" : "its" }} {{ size(finalizers) > 0 ? finalizers : ["finalizer"] }}.
      {{ report != null ? "It reports: " + report : source == kind ? "It reports no error." : "The " + source + " itself could not be read." }}
      {{ lost == null || report != null ? "" : "To delete a VM it needs " + lost.name + (lost.isCertain ? ", which is already gone." : ", which was not found and may be gone already.") }}
    end: not deleted by the provider
    steps:
      - text: The provider reports no error
        check: report == null
        evidence: '{{ report == null ? state : report }}'
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}
      - text: Read the provider's log, and check its credentials and whether the resource still exists there
        command: kubectl get pods -A -l cluster.x-k8s.io/provider
    warnings:
      - Removing a provider's finalizer orphans the VM, which may keep running and keep its address.

  address-not-released:
    why: >-
      Its IPAddressClaim {{ name }} is stuck deleting, held by the finalizer {{ finalizers }}, so the
      address is not released{{ pool == null ? "" : " to IP pool " + pool }}.
    end: address not released
    steps:
      - text: Read the IPAM provider's log, and check that the claim's pool and Cluster still exist
        command: kubectl describe ipaddressclaim {{ name }} -n {{ ns }}
    warnings:
      - Removing the claim's finalizer leaks its address, or gives it out again while a VM has it.

  machine-deletion-stalled:
    why: >-
      Machine {{ name }} keeps its finalizer
      {{ stage == null ? "and no stage of its deletion is under way" : "at the " + stage + " stage, though nothing is left to wait for there" }}{{ vmGone ? "; its infrastructure object is already gone" : "" }}.
      {{ report == null ? "The Machine controller reports no error." : "The Machine controller reports: " + report }}
    end: controller not progressing
    for: 20m
    steps:
      - text: Read the Machine controller's log for this Machine
        command: kubectl logs -n capi-system deployment/capi-controller-manager | grep {{ name }}
      - text: Check that it can reach the workload cluster with the cluster's kubeconfig Secret
    remedies: [remove-machine-finalizer]

  machine-cluster-missing:
    why: >-
      Machine {{ name }} belongs to Cluster {{ cluster }}, which no longer exists. Cluster API does not
      act on a Machine without its Cluster, so the finalizer stays.
    end: Cluster missing
    steps:
      - text: Cluster {{ cluster }} exists
        check: 'false'
        command: kubectl get clusters.cluster.x-k8s.io -n {{ ns }}
      - text: Restore the Cluster from its manifest or a backup, or else destroy the VM at the provider by hand
    remedies: [remove-machine-finalizer]

  cluster-not-deleted:
    why: Cluster {{ name }} is deleted only after its Machines and its infrastructure.

  cluster-deletion-stalled:
    why: >-
      Cluster {{ name }} keeps its finalizer, and none of its parts that could be read is being
      deleted. {{ report == "" ? "" : "Cluster API reports: " + report + "." }}
    end: controller not progressing
    steps:
      - text: See which of its parts remain
        command: clusterctl describe cluster {{ name }} -n {{ ns }} --show-conditions all
