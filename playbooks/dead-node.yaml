id: dead-node
summary: A node that is down or gone, and everything that waits for its kubelet.
causes:
  node-unreachable:
    why: >-
      Node {{ name }} is unreachable (NotReady): its kubelet has stopped reporting{{
      pods > 1 ? ", so nothing confirms that its " + string(pods) + " Terminating pods have stopped" :
      pods == 1 ? ", so nothing confirms that its Terminating pod has stopped" : "" }}{{
      volumes == 0 ? "" : pods > 0 ? ", or that its volumes can be detached" : ", so nothing confirms that its volumes can be detached" }}.
      {{ shutDown ? "The cloud provider reports the machine shut down." : "" }}
    end: kubelet silent
    steps:
      - text: The node is Ready
        check: 'false'
        evidence: '{{ downSince == null ? "Unreachable" : "Unreachable since " + downSince }}'
        command: kubectl describe node {{ name }}
      - text: See at the provider or hypervisor whether the machine is on. If it is, restore its network or its kubelet
      - text: If it is off for good, mark it out of service to free its pods and volumes
        when: '!outOfService'
        command: kubectl taint node {{ name }} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
      - text: It is marked out of service, so its pods should go within a minute. If not, check the controller manager
        when: outOfService
    warnings:
      - Unreachable does not mean off. Forcing pods or volumes off a machine that still runs can corrupt data.
    remedies: [force-delete-pod, out-of-service]

  node-not-ready:
    why: >-
      Node {{ name }} is NotReady, so its kubelet cannot start or stop pods{{ message == null ? "." : ": " + message }}
    end: node NotReady
    steps:
      - text: The node is Ready
        check: 'false'
        evidence: '{{ downSince == null ? "NotReady" : "NotReady since " + downSince }}'
        command: kubectl describe node {{ name }}
      - text: On the node, read the logs of the kubelet and the container runtime, and restart the one at fault
        command: journalctl -u kubelet -u containerd -u crio --since -1h
    warnings:
      - The kubelet reported this itself, so the machine is on and its containers may still run.
    remedies: [force-delete-pod, out-of-service]

  node-rebooting:
    why: Node {{ name }} is rebooting for an update.
    end: rebooting
    quiet: true

  node-gone:
    why: >-
      Its node {{ node }} no longer exists, so no kubelet can confirm the stop. The pod garbage
      collector clears such pods within about a minute, and has not.
    end: node deleted
    steps:
      - text: The node exists
        check: 'false'
        evidence: There is no Node {{ node }}
      - text: Check that the controller manager has a leader that renews its lease
        command: kubectl get lease kube-controller-manager -n kube-system -o yaml
    remedies: [force-delete-pod]
