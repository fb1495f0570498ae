id: node-launch
summary: A machine was asked for, and the provider refuses it, or it never joins or never goes.
symptoms:
  nodeclaim-not-ready:
    title: '{{ count > 1 ? plural(count, "NodeClaim") + " are" : "NodeClaim " + name + " is" }} not becoming a node'
    severity: warning
    for: 10m
  nodeclaim-not-deleted:
    title: NodeClaim {{ name }} is stuck deleting
    severity: warning
    for: 30m
causes:
  provider-credentials:
    why: >-
      {{ provider == null ? "The provider" : provider }} rejects the credentials or permissions used
      to create machines for {{ group }}: {{ error }}
    end: credentials refused
    steps:
      - &launch-failed
        text: The provider creates the machine
        check: 'false'
        evidence: '{{ error }}'
      - text: >-
          Create a Hetzner API token with Read & Write, and set it {{ cloudfleet ? "on the Fleet" : "in the provisioner's Secret" }}. Running nodes are not affected
        when: provider == "Hetzner"
      - text: Check the IAM role that the provisioner assumes, its trust policy, and any SCP that denies the call
        when: provider == "AWS"
      - text: Check that the provisioner's service account exists and may create Compute Engine instances
        when: provider == "GCP"
      - text: Renew the provisioner's credentials, with the right to create machines
        when: provider == null
      - text: If the credentials are good, look for a notice in the provider's console. A restricted account fails the same way
    warnings:
      - Never paste a token into Slack.

  provider-account-restricted:
    why: >-
      {{ provider == null ? "The provider" : provider }} has restricted the account, so {{ group }}
      gets no machines: {{ error }}
    end: account restricted
    steps:
      - *launch-failed
      - text: Settle the billing, verification or abuse notice in the provider's console. Provisioning then resumes by itself

  provider-api-disabled:
    why: 'The API that creates machines is not enabled, so {{ group }} gets none: {{ error }}'
    end: API not enabled
    steps:
      - *launch-failed
      - text: Enable the Compute Engine API. Provisioning then resumes by itself
        command: gcloud services enable compute.googleapis.com --project {{ project }}

  provider-quota:
    why: >-
      The account's quota at {{ provider == null ? "the provider" : provider }} is used up, so
      {{ group }} gets no machines: {{ error }}
    end: provider quota
    steps:
      - *launch-failed
      - text: >-
          Ask for more {{ provider == "Hetzner" ? "under Limits in the Hetzner console" :
          provider == "AWS" ? "in AWS Service Quotas, for this region and instance family" :
          provider == "GCP" ? "under IAM & Admin, Quotas, for this region" : "in the provider's console" }}.
          Provisioning then resumes by itself

  provider-out-of-capacity:
    why: >-
      {{ provider == null ? "The provider" : provider }} has no capacity for the machines that
      {{ group }} asks for: {{ error }}
    end: out of stock
    steps:
      - *launch-failed
      - text: Allow more instance types or zones, or on-demand beside spot. Otherwise wait, as launches are retried

  provider-out-of-addresses:
    why: 'The subnet has no free IP addresses, so {{ group }} gets no machines: {{ error }}'
    end: subnet full
    steps:
      - *launch-failed
      - text: Add or enlarge a subnet, or release unused network interfaces

  provider-rate-limited:
    why: 'The provider throttles the calls that create machines for {{ group }}: {{ error }}'
    end: rate limit
    steps:
      - *launch-failed
      - text: Find what else calls the provider's API from this account, or ask for a higher rate

  provider-launch-failed:
    why: 'The provider fails to launch machines for {{ group }}: {{ error }}'
    end: launch failed
    steps:
      - *launch-failed
      - text: Check the credentials, the account's standing, the enabled APIs and the quotas, in that order

  machine-not-launched:
    why: NodeClaim {{ name }} of NodePool {{ pool }} has no machine, and the provider has reported no error.
    end: not launched
    for: 10m
    steps:
      - text: The machine was launched
        check: 'false'
        command: kubectl describe nodeclaim {{ name }}
      - text: >-
          Read {{ cloudfleet ? "the Events tab in the Cloudfleet console" : "Karpenter's log" }} for the provider's answer

  machine-never-joins:
    why: >-
      NodePool {{ pool }} launched a machine{{ claim == null ? "" : " for NodeClaim " + claim }}, but
      it has not registered as a Node{{ attempts > 1 ? "; nor did " + plural(attempts - 1, "machine") + " before it" : "" }}.
      {{ refusal == null ? "The fault is in its boot, its network or its right to join." : "Karpenter refuses it: " + refusal }}
    end: never joined
    for: 10m
    steps:
      - text: The machine was launched
        check: 'true'
        evidence: '{{ providerID == null ? "" : providerID }}'
      - text: It registered as a Node
        check: 'false'
        evidence: '{{ refusal == null ? "NodeNotFound" : refusal }}'
        command: kubectl get nodeclaims -l karpenter.sh/nodepool={{ pool }} -o wide
      - text: Read the machine's console output at the provider. Check its image, user data, route to the API server and node role
      - text: Once that is mended, wait. Karpenter replaces an unregistered claim after 15 minutes
    warnings: &keep-claims
      - Do not delete NodeClaims. The node goes too, its pods need new nodes, and a replacement meets the same cause.

  slow-machine:
    why: Even a bare-metal or Windows machine should have booted by now.
    for: 20m

  node-not-initialized:
    why: 'Node {{ node }} of NodePool {{ pool }} has joined but is not usable: {{ problem }}'
    end: not initialized
    # GPU drivers and Windows images take about 10 minutes to install.
    for: 15m
    steps:
      - text: The node is Ready, with its startup taints gone and its devices registered
        check: 'false'
        evidence: '{{ problem }}'
        command: kubectl describe node {{ node }}
      - text: Check the DaemonSet that should do that, such as the CNI or a device plugin, and that it tolerates the node's taints
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}
    warnings: *keep-claims

  new-node-does-not-fit:
    why: >-
      Karpenter {{ attempts > 1 ? "has made " + string(attempts) + " nodes for it in turn, and it was scheduled on none" : "made node " + node + " for it, but it does not fit there" }}.
      {{ tiny ? "Its requests are missing or tiny, so it gets the smallest machines, which system pods fill." : size(obstacles) > 0 ? "The node" : "The scheduler says: " + scheduler }}
      {{ tiny ? [] : obstacles }}{{ !tiny && size(obstacles) > 0 ? "." : "" }}
      {{ daemons == [] ? "" : "Its DaemonSets alone take" }} {{ daemons }}{{ daemons == [] ? "" : ", which leaves too little." }}
    end: node does not fit
    for: 10m
    steps:
      - text: The pod has realistic CPU and memory requests
        check: '!tiny'
        evidence: '{{ requests }}'
      - text: Set real requests on this workload and on DaemonSets, or give the pool a minimum instance size
        when: tiny
      - text: Compare the pod with what the new node really offers, and look for taints or DaemonSets that the pool does not declare
        when: '!tiny && node != null'
        command: kubectl describe node {{ node }}

  claim-waits-for-node:
    why: NodeClaim {{ name }} is being deleted, and waits for its node to go.
    steps:
      - text: The node is gone
        check: 'false'
        evidence: '{{ stage }}'
        command: kubectl describe node {{ node }}
    warnings: &keep-finalizer
      - Do not remove the karpenter.sh/termination finalizer. The machine would keep running, unmanaged.

  instance-not-terminating:
    why: >-
      Nothing is left to drain for NodeClaim {{ name }}, but Karpenter has not seen its machine
      terminate{{ error == null ? "." : ": " + error }}
    end: machine not terminated
    steps:
      - text: The provider has terminated the machine
        check: 'false'
        evidence: '{{ providerID }}'
        command: kubectl describe nodeclaim {{ name }}
      - text: At the provider, look for termination protection, a lock, or a missing right to delete
    warnings: *keep-finalizer
