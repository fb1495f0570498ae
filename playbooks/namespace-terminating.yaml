id: namespace-terminating
summary: A namespace that stays in Terminating.
symptoms:
  namespace-terminating:
    title: '{{ count > 1 ? string(count) + " namespaces are" : "Namespace " + name + " is" }} stuck Terminating'
    severity: warning
    for: 10m
causes:
  namespace-awaits-discovery:
    why: >-
      Namespace {{ name }} cannot be deleted while discovery fails for {{ size(apis) > 1 ? apis : "an aggregated API" }}.
      {{ size(finalizers) > 0 ? "It also waits for finalizer " + finalizers[0] + "." : "" }}
    steps:
      - text: Every aggregated API is available
        check: 'false'
        evidence: '{{ apis }}'
        command: kubectl get apiservices | grep False
      - text: Nothing else remains in the namespace
        check: size(resources) == 0
        evidence: '{{ resources }}'
    warnings: &own-finalizer
      - Do not clear the namespace's own finalizer. Whatever is left would be stranded in etcd, and come back if the name is reused.

  api-service-down:
    why: >-
      APIService {{ name }} is unavailable{{ problem == null ? (message == null ? "." : ": " + message) :
      backend == "scaled-down" ? ": " + server + ", behind its Service " + service + ", is scaled to 0." :
      ": its Service " + service + " " + problem + "." }}
    end: API unavailable
    steps:
      - text: The API's back end is up
        check: 'backend == "unknown" ? dyn(null) : backend == "up"'
        evidence: '{{ message }}'
        command: kubectl describe apiservice {{ name }}
      - text: Start the back end, and the deletion resumes by itself
        when: backend == "scaled-down"
        command: kubectl scale {{ server }} -n {{ serverNs }} --replicas=1
      - text: Check its certificate, and the network path from the API server to its pods
        when: backend == "up"
      - text: Reinstall the add-on if it is still wanted. If not, delete the APIService that it left behind
        when: backend in ["gone", "no-pods"]
        command: kubectl delete apiservice {{ name }}
    remedies: [remove-api-service]

  namespace-discovery-failed:
    why: 'Namespace {{ name }} cannot be deleted while API discovery fails: {{ message }}'
    end: discovery fails
    steps:
      - text: API discovery works
        check: 'false'
        evidence: '{{ message }}'
      - text: Find the APIService of that group, and restore its back end
        command: kubectl get apiservices | grep -v Local
    warnings: *own-finalizer

  namespace-cannot-empty:
    why: The objects in namespace {{ name }} cannot be deleted.
    warnings: *own-finalizer

  namespace-not-empty:
    why: >-
      Namespace {{ name }} still holds {{ plural(count, "object") }}{{ discovery == null ? "" : ", and API discovery fails too" }}.
      {{ size(others) > 0 ? "It also waits for finalizer " + others[0] + "." : "" }}
    steps:
      - text: The namespace is empty
        check: 'false'
        evidence: '{{ resources }}'
        command: kubectl describe namespace {{ name }}
      - text: API discovery works
        when: discovery != null
        check: 'false'
        evidence: '{{ discovery }}'
    warnings: *own-finalizer

  namespace-content-unread:
    why: >-
      Namespace {{ name }} still holds {{ size(resources) > 0 ? resources : "objects" }},
      kept by {{ size(finalizers) > 0 ? "finalizer" : "no" }} {{ size(finalizers) > 0 ? finalizers : "finalizer" }}.
      {{ size(undeleted) > 0 ? "The namespace controller has not deleted " + undeleted[0] + ", and reports no error." :
      "That is the namespace controller's account; the objects themselves could not be read." }}
    end: objects remain
    steps:
      - text: The namespace is empty
        check: 'false'
        evidence: '{{ resources }}'
      - text: Look at what remains, and check that its controller runs
        when: size(resources) > 0
        command: kubectl get {{ resources[0] }} -n {{ name }} -o yaml
    warnings: *own-finalizer

  namespace-pods-unread:
    why: >-
      Namespace {{ name }} still holds pods that have no finalizer, so their kubelets have not confirmed
      that they stopped. The pods themselves could not be read.
    end: pods remain
    # They may be within a long grace period.
    for: 90m
    steps:
      - text: Look at the pods, and check that their nodes are Ready
        command: kubectl get pods -n {{ name }} -o wide
    warnings: *own-finalizer

  namespace-content-failure:
    why: 'The namespace controller cannot empty {{ name }}: {{ message }}'
    end: deletion fails
    steps:
      - text: The namespace's objects can be deleted
        check: 'false'
        evidence: '{{ message }}'
        command: kubectl describe namespace {{ name }}
      - text: Mend what the error names. The controller retries by itself
    warnings: *own-finalizer

  namespace-finalizer-held:
    why: >-
      Namespace {{ name }} is held by {{ finalizers }} in its spec.finalizers, which only the
      controller that added it removes.
    end: finalizer not removed
    steps:
      - text: The finalizer has been removed
        check: 'false'
        evidence: '{{ finalizers }}'
      - text: Check that its controller runs, and read its log
    warnings: *own-finalizer

  namespace-unattended:
    why: >-
      Namespace {{ name }} reports nothing in its way, yet the namespace controller has not
      finished with it.
    end: no further evidence
    steps:
      - text: Check that the controller manager has a leader that renews its lease
        command: kubectl get lease kube-controller-manager -n kube-system -o yaml
      - text: List what is left
        command: kubectl api-resources --verbs=list --namespaced -o name | xargs -n1 kubectl get -o name -n {{ name }}
    warnings: *own-finalizer
