id: claim-unbound
summary: A PersistentVolumeClaim that is missing or never binds, and the pods that wait for it.
symptoms:
  claim-unbound:
    title: >-
      {{ count == 1 ? "Claim " + ns + "/" + name + " does" : string(count) + " claims do" }} not bind
    severity: info
    for: 15m
causes:
  claim-missing:
    why: >-
      {{ workload }} mounts PersistentVolumeClaim {{ claim }}, which does not exist in {{ ns }}.
      {{ meant == null ? "" : "Did you mean " + meant + "?" }}
    end: no such claim
    steps:
      - text: Claim {{ claim }} exists
        check: 'false'
        command: kubectl get pvc -n {{ ns }}
      - text: Create the claim, or correct claimName. If it was deleted, look for its volume first
        command: kubectl get pv

  claim-going:
    why: '{{ workload }} cannot use claim {{ claim }}, which is being deleted.'
    steps:
      - text: Once the claim has gone, create it again
        command: kubectl describe pvc {{ claim }} -n {{ ns }}

  claim-not-bound:
    why: >-
      {{ workload }} waits for claim {{ claim }} (StorageClass {{ className }}), which is unbound.
      StorageClasses cannot be seen, so whether that class exists is unknown.
    end: claim not bound
    steps:
      - text: StorageClass {{ className }} exists
        check: 'null'
        command: kubectl get storageclass {{ className }}
      - text: Read the claim's events
        command: kubectl describe pvc {{ claim }} -n {{ ns }}

  storage-class-missing:
    why: >-
      Claim {{ name }} asks for StorageClass {{ className }}, which does not exist, so it never binds.
      {{ meant != null ? "Did you mean " + meant + "?" : size(classes) > 0 ? "The cluster has" : "" }}
      {{ meant == null ? classes : "" }}{{ meant == null && size(classes) > 0 ? "." : "" }}
    end: no such StorageClass
    steps:
      - text: StorageClass {{ className }} exists
        check: 'false'
        command: kubectl get storageclass
      - text: Create that class, or recreate the claim with another. A claim's class cannot be edited

  no-default-class:
    why: >-
      Claim {{ name }} names no StorageClass, there is no default StorageClass, and no volume matches
      it, so it never binds{{ misses == [] ? "" : ": " }}{{ misses }}.
    end: no default StorageClass
    steps:
      - text: A StorageClass is the default
        check: 'false'
        evidence: '{{ size(classes) == 0 ? "none found" : classes }}'
        command: kubectl get storageclass
      - text: >-
          Set storageClassName on the claim, or annotate a class with
          storageclass.kubernetes.io/is-default-class=true

  no-volume-matches:
    why: >-
      Claim {{ name }} needs a ready-made PersistentVolume of {{ size }} ({{ modes }}), as
      {{ className == null ? "it has no StorageClass" : "StorageClass " + className + " has no provisioner" }},
      and no PersistentVolume is available{{ misses == [] ? "" : ": " }}{{ misses }}.
    end: no matching volume
    steps:
      - text: A free volume matches the claim
        check: 'false'
        command: kubectl get pv
      - text: Create one. A Released volume binds again once its claimRef is cleared, old data included

  named-volume-unusable:
    why: 'Claim {{ name }} is tied to PersistentVolume {{ volume }}, which it cannot use: {{ volume }} {{ problem }}.'
    end: volume unusable
    steps:
      - text: The claim is Bound
        check: 'false'
        command: kubectl describe pv {{ volume }}
      - text: Restore or correct the volume. Check whose data it holds before clearing a claimRef

  selected-node-gone:
    why: Claim {{ name }} waits for a volume on node {{ node }} (its selected-node annotation), which no longer exists.
    end: selected node gone
    steps:
      - text: Remove the annotation, so that the scheduler chooses again
        command: kubectl annotate pvc {{ name }} -n {{ ns }} volume.kubernetes.io/selected-node-

  scheduler-bypassed:
    why: >-
      {{ workload }} sets nodeName, which skips the scheduler, so its WaitForFirstConsumer claim
      {{ claim }} never binds.
    end: claim not bound
    steps:
      - text: Replace nodeName with a node selector on kubernetes.io/hostname

  provisioning-failed:
    why: 'The volume for claim {{ name }} (StorageClass {{ className }}, {{ modes }}) cannot be provisioned: {{ failure }}'
    end: provisioning fails
    steps:
      - text: The provisioner made the volume
        check: 'false'
        command: kubectl describe pvc {{ name }} -n {{ ns }}
      - text: Mend what the error names. The provisioner tries again by itself
        command: kubectl describe storageclass {{ className }}

  provisioning-slow:
    why: 'Provisioning the volume for claim {{ name }} (StorageClass {{ className }}) keeps timing out: {{ failure }}'
    end: provisioning times out
    for: 15m
    steps:
      - text: The provisioner made the volume
        check: 'false'
        command: kubectl describe pvc {{ name }} -n {{ ns }}
      - text: Read the driver's log, and check that it can reach the storage API with its credentials

  provisioner-silent:
    why: >-
      Claim {{ name }} waits for provisioner {{ provisioner }} (StorageClass {{ className }}), which
      {{ started == null ? "has made no volume. Its CSI driver may be missing, down or failing" :
      started ? "has begun and not finished" : "has not answered. Its CSI driver is probably not installed or not running" }}.
    end: no answer from the provisioner
    for: 10m
    steps:
      - text: '{{ provisioner }} has taken up the claim'
        check: started
        command: kubectl describe pvc {{ name }} -n {{ ns }}
      - text: Check that the driver is installed and that its controller runs
        command: kubectl get csidriver {{ provisioner }}
