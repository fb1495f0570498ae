id: pod-sizing
summary: A pod that no machine suits, through a VerticalPodAutoscaler's request or its image's architecture.
symptoms:
  image-cannot-run:
    title: >-
      {{ count == 1 ? "A pod of " + ns + "/" + workload + " is" : string(count) + " pods are" }}
      crash-looping on the wrong architecture
    severity: warning
    for: 5m
causes:
  vpa-inflated-request:
    why: >-
      VerticalPodAutoscaler {{ vpa }} raised the {{ raised }}, more than any node has
      {{ exceedsNodes ? "(" + largest + " at most)" : "free" }}.
      {{ caps == null ? "" : caps == "" ? "It has no maxAllowed." : "Its maxAllowed is " + caps + "." }}
    end: impossible request
    steps:
      - text: The request fits a node
        check: 'false'
        evidence: '{{ largest == "" ? "" : "The largest node offers " + largest }}'
        command: kubectl get pod {{ pod }} -n {{ ns }} -o jsonpath='{.spec.containers[*].resources.requests}'
      - text: The autoscaler's maxAllowed is within a node's size
        check: capped
        evidence: '{{ caps == "" ? "not set" : caps }}'
        command: kubectl describe verticalpodautoscaler {{ vpa }} -n {{ ns }}
      - text: Cap it, wait for the target to fall, and only then recreate the pod
    warnings:
      - Recreating the pod or editing the workload's requests does nothing by itself. The autoscaler sets the same value again.
    remedies: [cap-vpa]

  wrong-architecture:
    why: >-
      Image {{ image }} {{ certain ? "is not" : "is probably not" }} built for {{ arch }}, the
      architecture of node {{ node }}: {{ sign }}.
      {{ worksOn == null ? "" : "The same image runs on " + worksOn + " nodes." }}
    end: wrong architecture
    steps:
      - text: The image has a build for {{ arch }}
        check: 'certain ? dyn(false) : null'
        evidence: '{{ sign }}'
        command: docker manifest inspect --verbose {{ image }}
      - text: Publish a multi-platform image, or keep the workload to one architecture with kubernetes.io/arch
      - text: If the image does have that build, check that its entrypoint script starts with a shebang
        when: '!certain'
    remedies: [pin-architecture]
