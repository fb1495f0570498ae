id: machine-infrastructure
summary: A Cluster API Machine that gets no bootstrap data, VM or IP address, or is never made.
symptoms:
  cluster-provisioning:
    title: Cluster {{ name }} is stuck provisioning
    severity: warning
    for: 30m
  machines-not-created:
    title: '{{ kind }} {{ name }} cannot make its Machines'
    severity: warning
    for: 20m
  machine-pool-failing:
    title: MachinePool {{ name }} cannot make its nodes
    severity: warning
    for: 20m
  cluster-not-updated:
    title: Changes to Cluster {{ name }} are not applied
    severity: warning
    for: 30m
causes:
  machine-creation-fails:
    why: >-
      {{ kind }} {{ name }}
      {{ have < wanted ? "has " + string(have) + " of " + string(wanted) + " Machines, and fails to make more" : "fails to roll out new Machines" }}.
      {{ report }}. {{ size(templates) > 0 ? "It refers to" : "" }} {{ templates }}{{ size(templates) > 0 ? "." : "" }}
    end: Machines not made
    steps:
      - text: Check that the templates which it names exist and are valid
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}

  machine-creation-held:
    why: '{{ kind }} {{ name }} has {{ have }} of {{ wanted }} Machines, and its preflight checks hold back more. {{ report }}.'
    end: preflight checks fail
    for: 2h
    steps:
      - text: Read which check fails
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}

  cluster-cannot-start:
    why: Cluster {{ name }} has no control plane yet. It reports {{ report }}.
    end: no control plane
    steps:
      - text: See which of its parts exist, and mend what the error names
        command: clusterctl describe cluster {{ name }} -n {{ ns }} --show-conditions all

  topology-fails:
    why: >-
      The topology of Cluster {{ name }} cannot be computed or applied from its ClusterClass, so it is
      neither upgraded nor scaled. It reports {{ report }}.
    end: topology not reconciled
    steps:
      - text: Mend the variable, patch, template or extension that the error names
        command: kubectl describe clusters.cluster.x-k8s.io {{ name }} -n {{ ns }}

  cluster-infrastructure-pending:
    why: It gets no VM until the cluster's own infrastructure is ready.
    end: cluster infrastructure not ready

  cluster-infrastructure-fails:
    why: 'The provider reports no error on the VM, but does on {{ kind }} {{ name }}, which all its Machines need: {{ report }}'
    end: provider error
    steps:
      - text: The provider reports no error for the cluster
        check: 'false'
        evidence: '{{ report }}'
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}
      - text: Mend what the error names, such as the provider's credentials. The provider retries by itself
    warnings:
      - Removing a provider's finalizer orphans the VM, which may keep running and keep its address.

  control-plane-not-initialised:
    why: It gets no bootstrap data until the first control-plane node is up.
    # From when that Machine was made.
    for: 20m

  bootstrap-data-missing:
    why: >-
      {{ configKind }} {{ config }} has produced no bootstrap data, so no VM is
      made. {{ report == "" ? "" : "It reports " + report + "." }}
    end: no bootstrap data
    steps:
      - text: The bootstrap data exists
        check: 'false'
        command: kubectl describe {{ configKind }} {{ config }} -n {{ ns }}
      - text: Check that the Secrets which its files refer to exist, and read the bootstrap provider's log

  provider-object-missing:
    why: It refers to {{ missingKind }} {{ missing }}, which does not exist.
    end: '{{ missingKind }} missing'
    steps:
      - text: '{{ missingKind }} {{ missing }} exists'
        check: 'false'
        command: kubectl get {{ missingKind }} -n {{ ns }}
    remedies: [replace-machine]

  vcenter-unreachable:
    why: >-
      The vSphere provider cannot reach or sign in to {{ server == "" ? "vCenter" : "vCenter " + server }},
      so it can neither make nor destroy anything for {{ source }} {{ name }}{{ message == "" ? "" : ": " + message }}.
    end: vCenter unreachable
    steps:
      - text: The provider can use vCenter
        check: 'false'
        evidence: '{{ message }}'
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}
      - text: Check that vCenter is up, and that the provider's credentials and thumbprint for it are current
    warnings:
      - The provider goes on by itself once vCenter is back. Removing its finalizer orphans the VM.

  provider-error:
    why: >-
      The infrastructure provider {{ terminal ? "has given up on" : "fails to provision" }}
      {{ source == kind ? kind + " " + name : "its " + source }}: {{ report }}
    end: provider error
    steps:
      - text: The provider reports no error
        check: 'false'
        evidence: '{{ report }}'
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}
      - text: 'Mend what the error names. {{ terminal ? "The provider does not retry, so then replace the Machine" : "The provider retries by itself" }}'
    remedies: [replace-machine]

  bare-metal-host-fails:
    why: 'BareMetalHost {{ name }} is in {{ errorType == null ? "error" : errorType }}: {{ report }}'
    end: host in error
    steps:
      - text: The host reports no error
        check: 'false'
        evidence: '{{ report }}'
        command: kubectl describe baremetalhost {{ name }} -n {{ ns }}
      - text: Mend what the error names, such as the image or the BMC's credentials. Metal3 retries by itself

  provider-still-working:
    why: >-
      The infrastructure provider has not finished {{ source == kind ? kind + " " + name : "its " + source }},
      and reports {{ state == "" ? "nothing at all" : "no error, only " + state }}.
    end: provider not finished
    # Large clones and bare-metal installs take this long.
    for: 45m
    steps:
      - text: Look for a hung task at the provider, and read the provider's log
        command: kubectl describe {{ kind }} {{ name }} -n {{ ns }}
    remedies: [replace-machine]

  guest-has-no-address:
    why: >-
      Its VM is powered on, but the guest reports no IP address ({{ reason }}). Usually DHCP has no
      lease to give or does not reach the VM's network.
    end: no IP address from DHCP
    steps:
      - text: Check the DHCP scope for free leases. Deleted VMs keep theirs until they expire
      - text: On the VM's console, check the network adapter, its port group and VMware Tools
    remedies: [replace-machine]

  static-address-missing:
    why: >-
      Its network device has no DHCP, no IP pool and no static IP address ({{ reason }}), so the
      provider waits for something to assign one.
    end: no static IP address
    steps:
      - text: Set dhcp4 or addressesFromPools in the machine template, or check the IPAM controller that fills in addresses
        command: kubectl get {{ kind }} {{ name }} -n {{ ns }} -o yaml

  address-claim-unseen:
    why: >-
      Its VM waits for an IP address from an IP pool ({{ reason }}), and no open IPAddressClaim of it
      could be read. {{ size(full) > 0 ? "Exhausted, with no free address:" : "" }} {{ full }}{{ size(full) > 0 ? "." : "" }}
    end: no IP address
    steps:
      - text: See whether the pool has free addresses
        command: kubectl get ipaddressclaims,inclusterippools,globalinclusterippools -n {{ ns }}

  address-pool-exhausted:
    why: >-
      IP pool {{ name }} is exhausted: {{ used }} of {{ total }} addresses are in use, and
      {{ plural(waiting, "claim waits", "claims wait") }} for
      one. {{ size(leaked) > 0 ? "Held by orphaned (leaked) claims that no VM uses:" : "" }} {{ leaked }}{{ size(leaked) > 0 ? "." : "" }}
    end: no free address
    steps:
      - text: The pool has a free address
        check: 'false'
        evidence: 0 of {{ total }}, held by {{ holders }}
        command: >-
          kubectl get ipaddresses {{ ns == "" ? ["-A"] : ["-n", ns] }}
      - text: Every address is held for a VM that exists
        check: size(leaked) == 0
        evidence: '{{ leaked }}'
      - text: Add a range to spec.addresses. A rollout needs at least one spare address
        evidence: '{{ ranges }}'
        command: >-
          kubectl edit {{ kind }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }}
    warnings:
      - Do not delete the claim or address of a running Machine. The address would be given out twice.
    remedies: [replace-machine]

  address-pool-missing:
    why: Its address claim names {{ poolKind }} {{ pool }}, which does not exist.
    end: IP pool missing
    steps:
      - text: Create the pool, or correct its name in the machine template
        command: kubectl get {{ poolKind }} -A

  address-not-allocated:
    why: >-
      IP pool {{ pool }} ({{ poolKind }}) has given claim {{ name }} no
      address{{ free == null ? ", and does not say whether it is exhausted" : ", though it has " + string(free) + " free" }}. {{ report == "" ? "" : "The claim reports " + report + "." }}
    end: address not allocated
    steps:
      - text: The pool has a free address
        check: 'free == null ? free : free > 0'
        command: kubectl get {{ poolKind }} -A
      - text: Read the IPAM provider's log
        command: kubectl get pods -A -l cluster.x-k8s.io/provider
