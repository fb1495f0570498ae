id: finalizer
summary: An object of any kind that a finalizer or a webhook keeps from being deleted.
symptoms:
  object-terminating:
    title: >-
      The deletion of {{ kind }} {{ ns == "" ? name : ns + "/" + name }} {{ count > 1 ? "and " + string(count - 1) + " more" : "" }} is stuck
    severity: warning
    # Controllers take many minutes to remove a load balancer or a database.
    for: 30m
causes:
  finalizer-held:
    why: >-
      {{ kind }} {{ name }} is held by {{ size(finalizers) > 1 ? "finalizers" : "finalizer" }} {{ finalizers }}.
      {{ goneJob == null ? "" : "Its Job " + goneJob + " no longer exists." }}
      {{ paused == null ? "" : "It is annotated " + paused + ", so its controller may be leaving it alone." }}
      {{ server != null ? "Its likely controller, " + server + " in " + serverNs + ", has not removed it." :
      remover != null ? "It is for " + remover + " to remove " + (size(finalizers) > 1 ? finalizer : "it") + "." :
      searched && message == null ? "No controller with a matching name was found to remove it, so its operator may have been uninstalled." :
      "Only the controller that added it removes it." }}
      {{ size(suspects) > 0 ? "Admission webhook " + suspects[0] + " intercepts updates of the pod, and may be making that fail." : "" }}
      {{ message == null ? "" : "Last error: " + message }}
    end: finalizer not removed
    for: 15m
    steps: &held-steps
      - text: The finalizer has been removed
        check: 'false'
        evidence: '{{ finalizers }}'
        command: &describe >-
          kubectl describe {{ resource }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }}
      - text: Ask whoever paused it, then let its controller finish
        when: paused != null
        command: >-
          kubectl annotate {{ resource }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }} {{ paused + "-" }}
      - text: Try an update as a dry run. An error names the webhook, or the field that it changes. Those asked are {{ suspects }}
        when: size(suspects) > 0
        command: kubectl annotate pod {{ name }} -n {{ ns }} dry-run=1 --dry-run=server
      - text: Read why its likely controller does not finish
        when: server != null
        command: kubectl logs {{ server }} -n {{ serverNs }} --tail=100
      - text: Check that {{ remover }} is running, and read its log
        when: server == null && remover != null
      - text: Find who added the finalizer. If that controller is gone, reinstall it and it will clean up
        when: server == null && remover == null
        command: >-
          kubectl get {{ resource }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }} -o yaml --show-managed-fields
    warnings: &finalizer-warnings
      - '{{ harm == null ? "" : "Removing " + finalizer + " by hand would " + harm + "." }}'
      - kubectl delete --force does not remove finalizers.
    remedies: [remove-finalizer]

  cloud-deletion-slow:
    why: >-
      {{ kind }} {{ name }} is held by finalizer {{ finalizer }} until its cloud resource is deleted,
      and reports no error.
      {{ server != null ? "Its likely controller, " + server + " in " + serverNs + ", is running." :
      searched ? "No controller with a matching name was found, so its provider may have been uninstalled." : "" }}
    end: finalizer not removed
    for: 1h
    steps: *held-steps
    warnings: *finalizer-warnings
    remedies: [remove-finalizer]

  finalizer-controller-down:
    why: >-
      {{ kind }} {{ name }} is held by finalizer {{ finalizer }}. Its likely controller,
      {{ server }} in {{ serverNs }}, {{ problem }}.
    end: controller down
    steps:
      - text: The finalizer has been removed
        check: 'false'
        evidence: '{{ finalizers }}'
        command: *describe
      - text: Its likely controller is running
        check: 'false'
        evidence: '{{ server }} {{ problem }}'
      - text: Start the controller, and it will clean up by itself
        when: backend == "scaled-down"
        command: kubectl scale {{ server }} -n {{ serverNs }} --replicas=1
    warnings: *finalizer-warnings
    remedies: [remove-finalizer]

  dependents-remain:
    why: '{{ kind }} {{ name }} goes only after {{ count > 1 ? "its " + string(count) + " dependents" : "its " + of }}.'
    steps:
      - text: Its dependents are gone
        check: 'false'
        evidence: '{{ count }} left'

  dependents-unread:
    why: Finalizer foregroundDeletion keeps {{ kind }} {{ name }} until its pods are gone. They could not be read.
    end: pods remain
    # They may be within a long grace period.
    for: 90m
    steps:
      - text: Look at the pods, and check that their nodes are Ready
        command: kubectl get pods -n {{ ns }} -o wide

  finalizer-cannot-be-removed:
    why: Finalizer {{ finalizers }} cannot be removed from {{ kind }} {{ name }}.

  webhook-down:
    why: &cannot-answer >-
      Admission webhook {{ webhook }} must allow the request and cannot answer{{ problem != null ?
      ": its Service " + service + " " + problem + "." : ": " + message }}
    end: webhook down
    steps:
      - text: The webhook answers
        check: 'false'
        evidence: '{{ problem != null ? "Service " + service + " " + problem : message }}'
        command: kubectl get {{ kind }} {{ name }} -o yaml
      - &start-back-end
        text: Start its back end
        when: backend == "scaled-down"
        command: kubectl scale {{ server }} -n {{ serverNs }} --replicas=1
      - text: If its add-on was uninstalled, delete the configuration that was left behind. Otherwise reinstall it
        when: backend in ["gone", "no-pods"]
        command: kubectl delete {{ kind }} {{ name }}
      - text: Check its certificate, and the network path from the API server
        when: problem == null
    warnings:
      - Deleting a webhook turns off whatever it enforces.

  webhook-unanswered:
    why: *cannot-answer
    end: webhook down
    steps:
      - text: The webhook answers
        check: 'false'
        evidence: '{{ message }}'
      - *start-back-end
      - text: Find its configuration, and restore its back end
        command: &webhooks kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations

  webhook-denies:
    why: 'Admission webhook {{ webhook }} denies the request{{ message == null ? "." : ": " + message }}'
    end: webhook denies
    steps:
      - text: The webhook allows the request
        check: 'false'
        evidence: '{{ message }}'
      - text: Do what it asks, or have the policy's owner exempt objects that are being deleted
        command: *webhooks

  conversion-webhook-down:
    why: >-
      The conversion webhook for {{ resource }} fails, so those objects can be neither listed nor
      deleted: {{ problem != null ? "its Service " + service + " " + problem + "." : message }}
    end: conversion webhook down
    steps:
      - text: The conversion webhook answers
        check: 'false'
        evidence: '{{ message }}'
      - *start-back-end
      - text: Restore the operator that serves it, if only until the deletion has finished
    warnings:
      - Deleting the CRD would delete its objects in every namespace.
