id: openshift-machine
summary: A Machine of OpenShift's Machine API that is not deleted, or never becomes a Node.
cli: oc
symptoms:
  openshift-machine-deleting:
    title: Machine {{ name }} is stuck in Deleting
    severity: warning
    for: 30m
  openshift-machine-provisioning:
    title: '{{ count > 1 ? string(count) + " Machines are" : "Machine " + name + " is" }} stuck provisioning'
    severity: warning
    # A bare-metal install takes most of this.
    for: 1h
causes:
  openshift-machine-hook:
    why: Machine {{ name }} waits for the lifecycle hook {{ hook }}, which its owner {{ owner }} has not removed.
    end: hook not released
    # The etcd operator first waits for a new control-plane node and its member.
    for: 1h
    steps:
      - text: The etcd operator lets go only once a replacement Machine has joined etcd. Check that there is one
        when: hook == "EtcdQuorumOperator"
        command: oc get machines.machine.openshift.io -n {{ ns }} -l machine.openshift.io/cluster-api-machine-role=master
      - text: Ask the hook's owner whether its work on this Machine is done
        command: &describe oc describe machines.machine.openshift.io {{ name }} -n {{ ns }}
    warnings:
      - Removing a control-plane Machine's hook or finalizer can cost etcd its quorum.

  openshift-machine-not-deleted:
    why: >-
      Machine {{ name }} waits for {{ isDrained ? "its instance" : "its node to drain and its instance" }} to be
      deleted. {{ report == null ? "The Machine API reports no error." : "The Machine API reports: " + report }}
    end: not deleted
    steps:
      - text: Read the Machine's conditions and events
        command: *describe
      - &log
        text: Read the machine controller's log
        command: oc logs -n {{ ns }} deployment/machine-api-controllers -c machine-controller --tail=100
    warnings:
      - Removing the finalizer orphans the instance, which may keep running.

  openshift-machine-not-made:
    why: >-
      Machine {{ name }} is {{ phase }}, and the provider has made no instance for
      it{{ report == null ? "." : ": " + report }}
    end: no instance
    steps:
      - *log
      - text: A Failed Machine is never retried. Mend the cause or its MachineSet, then delete it to get a new one
        when: phase == "Failed"
        command: oc delete machines.machine.openshift.io {{ name }} -n {{ ns }}

  openshift-machine-never-joined:
    why: >-
      Machine {{ name }} has an instance, but its kubelet has not joined as a Node. Usually its
      certificate request (CSR) is pending, or it could not fetch its Ignition config.
    end: kubelet never joined
    steps:
      - text: Look for a pending certificate request, and approve only one that is this host's
        command: oc get csr
      - text: Read the instance's console log for Ignition errors
