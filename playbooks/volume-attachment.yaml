id: volume-attachment
summary: A volume that will not leave a node, or will not attach to the next.
symptoms:
  attachment-terminating:
    title: '{{ count > 1 ? string(count) + " volumes" : "Volume " + volume }} will not detach from {{ count > 1 ? "their node" : node }}'
    severity: warning
    for: 10m
causes:
  detach-failing:
    why: >-
      Volume {{ volume }} is still attached to {{ node }}{{ nodeGone ? ", a node that no longer exists" : "" }}.
      CSI driver {{ driver }} fails to detach it{{ message == null ? "." : ": " + message }}
    end: detach fails
    steps:
      - text: The driver detaches the volume
        check: 'false'
        evidence: '{{ message }}'
        command: kubectl describe volumeattachment {{ name }}
      - text: Mend what the error names at the storage provider, or detach the disk there. The driver retries by itself
    warnings:
      - Removing the attachment's finalizer only hides a disk that is still attached.

  detach-unanswered:
    why: >-
      Volume {{ volume }} was told to detach from {{ node }}{{ nodeGone ? ", a node that no longer exists" : "" }},
      but CSI driver {{ driver }} has neither done so nor reported an error.
    end: no answer from the driver
    for: 5m
    steps:
      - text: The driver has answered
        check: 'false'
        command: kubectl describe volumeattachment {{ name }}
      - text: Check that the driver's controller pod runs, and read the log of its csi-attacher container
        command: kubectl get pods -A -o wide | grep -i csi
    warnings:
      - Removing the attachment's finalizer only hides a disk that is still attached.

  csi-controller-down:
    why: >-
      CSI driver {{ driver }} can neither detach nor delete volumes: its likely controller,
      {{ server }} in {{ serverNs }}, {{ problem }}.
    end: CSI controller down
    steps:
      - text: The driver's controller is running
        check: 'false'
        evidence: '{{ server }} {{ problem }}'
      - text: Start it, and it will catch up by itself
        when: backend == "scaled-down"
        command: kubectl scale {{ server }} -n {{ serverNs }} --replicas=1
    warnings:
      - Removing the finalizers by hand would leave disks attached, or behind at the provider.

  volume-still-attached:
    why: Volume {{ volume }} is still attached to {{ node }}.

  volume-attached-elsewhere:
    why: Volume {{ volume }} is needed on {{ node }}, but attaches to one node at a time (Multi-Attach).

  volume-in-use:
    why: Volume {{ volume }} cannot detach from {{ node }}, where it is in use by {{ pods }}.
    end: volume in use
    steps:
      - text: No pod on {{ node }} uses the volume
        check: 'false'
        evidence: '{{ pods }}'
      - text: Stop that pod. A Deployment with a ReadWriteOnce volume needs one replica and the Recreate strategy

  detach-not-requested:
    why: >-
      Volume {{ volume }} is still attached to {{ node }}, where no pod uses it.
      {{ mounted == true ? "The kubelet still reports it mounted, so the unmount has not finished." :
      nodeGone ? "That node no longer exists, and nothing has asked for the detach." : "Nothing has asked for the detach." }}
    end: not detached
    steps:
      - text: The kubelet has unmounted the volume
        when: '!nodeGone'
        check: 'mounted == null ? dyn(null) : !mounted'
      - text: On the node, look for unmount errors, and check the node's pod of {{ driver }}
        when: mounted == true
        command: journalctl -u kubelet --since -1h | grep -i unmount
      - text: Look for the volume in the controller manager's log
        when: mounted != true
        command: kubectl describe volumeattachment {{ name }}

  attach-failing:
    why: >-
      CSI driver {{ driver }} fails to attach volume {{ volume }} to
      {{ node }}{{ message == null ? "." : ": " + message }}
    end: attach fails
    steps:
      - text: The driver attaches the volume
        check: 'false'
        evidence: '{{ message }}'
        command: kubectl describe volumeattachment {{ name }}
      - text: Mend what the error names at the storage provider. The driver retries by itself
