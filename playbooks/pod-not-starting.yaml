id: pod-not-starting
summary: A pod that has a node and never starts, and why a started pod is not Ready.
symptoms:
  pod-not-starting:
    title: >-
      {{ count == 1 ? "A pod of " + ns + "/" + workload : string(count) + " pods" }} cannot start
    severity: warning
    for: 5m
causes:
  image-not-found:
    why: '{{ workload }} cannot pull image {{ image }}: it is not found in the registry ({{ reason }}).'
    end: no such image
    steps:
      - &pulled
        text: The image of container {{ container }} can be pulled
        check: 'false'
        evidence: '{{ said == null ? reason : said }}'
        command: kubectl describe pod {{ name }} -n {{ ns }}
      - text: Push the image, or correct its name or tag
    remedies: [recreate-pod]

  image-pull-denied:
    why: >-
      {{ registry }} refuses the pull of image {{ image }} for {{ workload }} (unauthorized).
      {{ missingSecret == null ? "The credentials are missing or wrong, or the repository does not exist." :
      "Its image pull secret " + missingSecret + " cannot be found." }}
    end: pull denied
    steps:
      - *pulled
      - text: Check the imagePullSecrets of the pod and its service account, and the repository's name
        command: kubectl get secrets -n {{ ns }} --field-selector type=kubernetes.io/dockerconfigjson
    remedies: [recreate-pod]

  registry-rate-limit:
    why: '{{ workload }} cannot pull image {{ image }}: the rate limit of {{ registry }} is used up.'
    end: rate limit
    steps:
      - *pulled
      - text: Pull with credentials or through a mirror, or wait for the limit to reset

  registry-unreachable:
    why: 'The node cannot reach {{ registry }} to pull image {{ image }} for {{ workload }}: {{ said }}'
    end: registry unreachable
    steps:
      - *pulled
      - text: Check the registry's name, and the node's DNS, route, proxy and trusted certificates
    remedies: [recreate-pod]

  image-pull-failing:
    why: >-
      {{ workload }} cannot pull image {{ image }} ({{ reason }}){{ said == null ? "." : ": " + said }}
      {{ missingSecret == null ? "" : "Its image pull secret " + missingSecret + " cannot be found." }}
    end: image pull fails
    steps:
      - *pulled
      - text: Check the image's name, tag, platform and pull policy
    remedies: [recreate-pod]

  config-missing:
    why: >-
      {{ workload }} needs {{ configKind }} {{ config }}, which
      {{ key == null ? "does not exist in " + ns : "has no key " + key }}.
    end: '{{ key == null ? "no such " + configKind : "no such key" }}'
    steps:
      - text: '{{ configKind }} {{ config }} {{ key == null ? "exists" : "has the key " + key }}'
        check: 'false'
        command: kubectl describe {{ configKind }} {{ config }} -n {{ ns }}
      - text: Supply it, or correct the reference. The kubelet then starts the pod by itself
    remedies: [recreate-pod]

  container-not-created:
    why: 'Container {{ container }} of {{ workload }} cannot be created ({{ reason }}): {{ said }}'
    end: '{{ reason }}'
    steps:
      - &describe
        text: Read the pod's events
        command: kubectl describe pod {{ name }} -n {{ ns }}
      - text: Correct what the error names in the pod template or the image
    remedies: [recreate-pod]

  mount-failing:
    why: '{{ workload }} cannot mount {{ volume == null ? "its volumes" : "volume " + volume }} on {{ node }}: {{ said }}'
    end: mount fails
    # A volume is taken from a lost node only after six minutes.
    for: 10m
    steps:
      - *describe
      - text: Check the storage driver's pod on the node
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}

  multi-attach-reported:
    why: >-
      Multi-Attach: {{ workload }} needs ReadWriteOnce volume {{ volume }} on {{ node }}, but it is still attached to
      another node{{ holder == null ? "" : ", for " + holder }}.
    end: attached elsewhere
    for: 10m
    steps:
      - text: Find the node that holds it
        command: kubectl get volumeattachments
      - text: Stop the pod that uses it there. A Deployment with such a volume needs the Recreate strategy

  no-pod-address:
    why: 'The network plugin (CNI) has no IP address for {{ workload }} on {{ node }}: {{ said }}'
    end: no IP address
    steps:
      - *describe
      - text: Free or add addresses in the subnet or pool, and look for leaked ones on the node

  sandbox-failing:
    why: 'The pod sandbox or network of {{ workload }} cannot be set up on {{ node }}: {{ said }}'
    end: sandbox fails
    steps:
      - *describe
      - text: Check the network plugin's (CNI) pod and the container runtime on the node
        command: kubectl get pods -A --field-selector spec.nodeName={{ node }}
    remedies: [recreate-pod]

  node-being-set-up:
    why: Node {{ node }} is new, and its other DaemonSets may still be preparing it.
    for: 15m

  volume-ownership-changing:
    why: >-
      The kubelet on {{ node }} is still setting the ownership (fsGroup) of every file on a volume of
      {{ workload }}.
    end: slow fsGroup change
    for: 30m
    steps:
      - *describe
      - text: Let it finish, then set fsGroupChangePolicy to OnRootMismatch so that the next start skips it

  set-up-failing:
    why: 'The kubelet on {{ node }} cannot set up {{ workload }}: {{ said }}'
    end: set-up fails
    steps:
      - *describe
      - text: Read the kubelet's log on {{ node }}, and check the node's disk and memory

  image-pulling:
    why: '{{ workload }} is still waiting for an image on {{ node }}: {{ said }}'
    end: slow pull
    for: 30m
    steps:
      - *describe
      - text: A kubelet pulls one image at a time by default, so look for another pull that hangs

  init-container-running:
    why: Init container {{ container }} of {{ workload }} has not finished, so the pod cannot start.
    end: init container running
    for: 1h
    steps:
      - text: See what it waits for
        command: &init-log kubectl logs {{ name }} -n {{ ns }} -c {{ container }} --tail 20

  init-container-loading:
    why: Init container {{ container }} of {{ workload }} has not finished loading its data, so the pod cannot start.
    end: init container running
    for: 6h
    steps:
      - text: See whether it still makes progress
        command: *init-log

  kubelet-rejects:
    why: >-
      The kubelet on {{ node }} rejects each new pod of {{ workload }} ({{ reason }}), and {{ rejected }} have failed
      in a row: {{ said }}
    end: '{{ reason }}'
    steps:
      - *describe
      - text: Mend what the error names, on the node or in the pod template. A nodeName there goes around the scheduler's checks
      - text: Until then, cordon the node or scale the workload down, so that Failed pods stop piling up

  pod-starting:
    why: >-
      {{ workload }} was placed on {{ node }} and has not started.
      {{ pluginFails ? "The network plugin (CNI) there is failing." : "No error from its kubelet is to be seen." }}
    end: not started
    for: 15m
    steps:
      - *describe
      - text: Read the logs of the kubelet and the container runtime on {{ node }}
    remedies: [recreate-pod]

  container-crashing:
    why: >-
      {{ isInit ? "Init container" : "Container" }} {{ container }} of {{ workload }} keeps crashing
      (CrashLoopBackOff, {{ plural(restarts, "restart") }}{{ exitCode == null ? "" : ", exit code " + string(exitCode) }}).
      {{ said == null ? "" : said }}
    end: CrashLoopBackOff
    steps:
      - &stays
        text: Container {{ container }} stays up
        check: 'false'
        evidence: '{{ plural(restarts, "restart") }}'
      - text: Read the log of its last run
        command: kubectl logs {{ name }} -n {{ ns }} -c {{ container }} --previous --tail 50
    remedies: [recreate-pod]

  container-out-of-memory:
    why: >-
      Container {{ container }} of {{ workload }} keeps crashing: it is OOMKilled
      {{ limit == null ? "with no memory limit, so the node ran out" : "at its memory limit of " + limit }}
      ({{ plural(restarts, "restart") }}).
    end: OOMKilled
    steps:
      - *stays
      - text: Give it more memory, or find what made it need more
        command: kubectl logs {{ name }} -n {{ ns }} -c {{ container }} --previous --tail 50
    remedies: [recreate-pod]

  pod-unready:
    why: >-
      Pod {{ name }} runs but is not Ready.
      {{ said == null ? "Its readiness or startup probe has not passed." : said }}
    end: not Ready
    for: 5m
    steps:
      - text: The pod is Ready
        check: 'false'
        evidence: '{{ containers }}'
      - text: Read its log, and check the probe and what the application depends on
        command: kubectl logs {{ name }} -n {{ ns }} --all-containers --tail 50

  readiness-gate-closed:
    why: 'Pod {{ name }} runs, but a readiness gate keeps it from being Ready: {{ said }}'
    end: readiness gate
    for: 5m
    steps:
      - *describe
      - text: Check the controller that sets the gate, often a load balancer's
