id: pod-terminating
summary: A pod that is still there after its deletion deadline.
symptoms:
  pod-terminating:
    title: '{{ count > 1 ? string(count) + " pods are" : "Pod " + ns + "/" + name + " is" }} stuck Terminating'
    severity: warning
    for: 5m
  stateful-pod-terminating:
    title: '{{ count > 1 ? string(count) + " StatefulSet pods are" : "StatefulSet pod " + ns + "/" + name + " is" }} stuck Terminating'
    severity: critical
    for: 5m
causes:
  pod-stopping:
    why: Pod {{ name }} is shutting down, and has until {{ deadline }} to do so.
    end: within its grace period
    quiet: true

  pod-past-deadline:
    why: >-
      Pod {{ name }} is past its deletion deadline{{ stateful ? ", and its StatefulSet cannot replace it until it is gone" : "" }}.
      {{ goneNode == null ? "" : "Its node " + goneNode + " no longer exists." }}
      {{ size(budgets) > 0 ? "Changing budget " + budgets[0] + " would do nothing: a budget never holds a Terminating pod." : "" }}
    # Whatever has waited out a long grace period must not alert in the moment that it ends.
    for: 2m
    steps:
      - text: The pod was gone by its deadline
        check: 'false'
        evidence: '{{ deadline }}, grace period included'
        command: kubectl get pod {{ name }} -n {{ ns }} -o wide
    warnings:
      - '{{ size(budgets) > 0 ? retryNote : "" }}'
      - '{{ size(budgets) > 0 ? rke2Advice : "" }}'

  runtime-cannot-stop-pod:
    why: 'The container runtime on {{ node }} fails to stop it (FailedKillPod): {{ message }}'
    end: runtime fails
    steps:
      - text: The runtime stops the containers
        check: 'false'
        evidence: '{{ message }}'
      - text: On {{ node }}, look for processes in uninterruptible sleep, which point to hung storage
        command: ps -eo stat,pid,wchan,comm | grep ^D
      - text: Restart the container runtime there. If that does not help, drain and reboot the node
    warnings: &live-node
      - Do not force-delete it. The node is alive, so its processes and mounts would stay, unseen.

  network-teardown-failing:
    why: 'The network plugin (CNI) on {{ node }} fails to tear down its sandbox (FailedKillPod): {{ message }}'
    end: CNI fails
    steps:
      - text: The network plugin releases the pod
        check: 'false'
        evidence: '{{ message }}'
      - text: Check the plugin's pod on {{ node }}, and restart it if its credentials have expired. The kubelet retries by itself
        command: kubectl get pods -A -o wide --field-selector spec.nodeName={{ node }}
    warnings: *live-node

  unmount-failing:
    why: 'The kubelet on {{ node }} fails to unmount one of its volumes: {{ message }}'
    end: unmount fails
    steps:
      - text: The volumes are unmounted
        check: 'false'
        evidence: '{{ message }}'
      - text: Check that the storage server answers, and that the CSI driver's pod runs on {{ node }}
        command: kubectl get pods -A -o wide --field-selector spec.nodeName={{ node }}
    warnings: *live-node

  stop-unconfirmed:
    why: >-
      {{ hasFinalizer ? "The" : "It has no finalizer, and the" }} kubelet on {{ node }} has not confirmed the stop.
      {{ !nodeSeen ? "The node could not be read, and may be unreachable." :
      !stopped ? "The node is Ready and the containers have not exited, which points to the container runtime." :
      size(claims) > 0 ? "The containers have exited, which points to a hung unmount of volume " + claims[0] + "." :
      "The containers have exited, so what is left is the unmounting of volumes and the network teardown." }}
      {{ size(pressures) > 0 ? "The node reports " + pressures[0] + "." : "" }}
      {{ hookFailed ? "Its preStop hook failed, which alone does not hold a pod." : "" }}
    end: no word from the kubelet
    # A kubelet that has just come back needs a moment to catch up.
    for: 2m
    steps:
      - text: The node is Ready
        check: 'nodeSeen ? true : dyn(null)'
        command: kubectl get node {{ node }}
      - text: The containers have exited
        check: stopped
      - text: On {{ node }}, read what the kubelet says of the pod
        command: journalctl -u kubelet --since -1h | grep -F {{ name }}
    warnings:
      - Do not force-delete it while its node may be alive. Its processes and mounts would stay, unseen.
