id: storage-terminating
summary: A claim or a volume that was deleted and is still there.
symptoms:
  storage-terminating:
    title: >-
      {{ kind == "PersistentVolume" ? "Volume " + name : "Claim " + ns + "/" + name }}
      {{ count > 1 ? "and " + string(count - 1) + " more are" : "is" }} stuck Terminating
    severity: warning
    for: 10m
  volume-released:
    title: '{{ count > 1 ? string(count) + " released volumes are" : "Released volume " + name + " is" }} not being deleted'
    severity: info
    for: 1h
causes:
  volume-not-reclaimed:
    why: >-
      Volume {{ name }} has lost its claim and has reclaim policy Delete, but
      {{ driver == null ? "its provisioner" : "CSI driver " + driver }} has not deleted the disk{{ message == null ? "." : ": " + message }}
    end: disk not deleted
    steps:
      - text: The disk has been deleted
        check: 'false'
        evidence: '{{ message }}'
        command: kubectl describe pv {{ name }}
      - text: Check that the provisioner runs, and read its log. It retries by itself

  claim-in-use:
    why: >-
      Claim {{ name }} was deleted while in use by {{ size(pods) > 1 ? "pods" : "pod" }} {{ pods }}.
      Finalizer kubernetes.io/pvc-protection keeps it until no pod uses it, and no new pod can start with it.
    end: claim in use
    steps:
      - text: No pod uses the claim
        check: 'false'
        evidence: '{{ pods }}'
        command: kubectl describe pvc {{ name }} -n {{ ns }}
      - text: If the deletion was a mistake, set the volume's reclaim policy to Retain now, before the pod restarts
      - text: If it was meant, stop {{ user }} or take the volume out of it
    warnings:
      - A deletion cannot be taken back. When the last pod goes, so does the claim, and with reclaim policy Delete its data.
    remedies: [delete-finished-pod]

  claim-held-by-finished-pod:
    why: >-
      Claim {{ name }} is still named by finished {{ size(pods) > 1 ? "pods" : "pod" }} {{ pods }}.
      Finalizer kubernetes.io/pvc-protection counts Completed and Failed pods too.
    end: finished pod holds it
    steps:
      - text: No running pod uses the claim
        check: 'true'
      - text: No finished pod names it
        check: 'false'
        evidence: '{{ pods }}'
        command: kubectl delete pod {{ pods }} -n {{ ns }}
    remedies: [delete-finished-pod]

  claim-snapshot-failing:
    why: >-
      Finalizer snapshot.storage.kubernetes.io/pvc-as-source-protection keeps claim {{ name }} until
      VolumeSnapshot {{ snapshots }} is ready, and the snapshot fails: {{ message }}
    end: snapshot fails
    steps: &snapshot-steps
      - text: Every snapshot of the claim is ready
        check: 'false'
        evidence: '{{ snapshots }}'
        command: kubectl describe volumesnapshot {{ snapshots }} -n {{ ns }}
      - text: If the snapshot is not needed, delete it. The claim then goes, and with reclaim policy Delete its data
        command: kubectl delete volumesnapshot {{ snapshots }} -n {{ ns }}

  claim-awaits-snapshot:
    why: >-
      Finalizer snapshot.storage.kubernetes.io/pvc-as-source-protection keeps claim {{ name }} until
      VolumeSnapshot {{ snapshots }} is ready. The snapshot reports no error.
    end: snapshot not ready
    # The first snapshot of a large disk can take hours.
    for: 3h
    steps: *snapshot-steps

  claim-deleted-before-mount:
    why: Pod {{ name }} cannot start, because its kubelet mounts no claim that is being deleted.

  claim-awaits-pod:
    why: Claim {{ name }} is kept by pvc-protection until its pod is gone.

  claim-users-unknown:
    why: >-
      Finalizer kubernetes.io/pvc-protection keeps claim {{ name }} while a pod names it. Pods
      could not be read, so which one is unknown.
    end: no further evidence
    # The pod may be within a long grace period.
    for: 90m
    steps:
      - text: Look under "Used By"
        command: kubectl describe pvc {{ name }} -n {{ ns }}

  volume-still-bound:
    why: >-
      Volume {{ name }} was deleted while bound to claim {{ claimNs }}/{{ claim }}. Finalizer
      kubernetes.io/pv-protection keeps it until that claim is gone.
    end: still bound
    steps:
      - text: The volume's claim is gone
        check: 'false'
        command: kubectl describe pvc {{ claim }} -n {{ claimNs }}
      - text: If the deletion was a mistake, keep the disk by setting the reclaim policy to Retain
        when: policy != "Retain"
        command: >-
          kubectl patch pv {{ name }} -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"} }'
