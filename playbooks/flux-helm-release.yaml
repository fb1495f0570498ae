id: flux-helm-release
summary: A Flux HelmRelease that does not become ready.
title: HelmRelease {{ name }} is not ready
detect:
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  # A first attempt is Unknown for as long as its timeout allows, and is left alone. So is a release
  # that waits for another, since that one is the incident.
  when: >-
    !object.?spec.suspend.orValue(false) && !has(object.metadata.deletionTimestamp)
    && conditions.Ready.status != 'True'
    && (conditions.Ready.status == 'False' || object.?status.failures.orValue(0) > 0)
    && (conditions.Ready.?reason.orValue('') != 'DependencyNotReady'
    || conditions.Ready.message.contains('not found'))
  for: 30m
# After a rollback, Ready tells of the rollback, and only Released still has the error.
why: >-
  Flux {{ conditions.?Stalled.status.orValue('') == 'True' ? 'has given up on' : 'cannot release' }}
  {{ ns }}/{{ name }}:
  {{ conditions.?Released.status.orValue('') == 'False' && conditions.Ready.?reason.orValue('').matches('^(Rollback|Uninstall|Progressing|Retries)')
  ? conditions.Released.message : conditions.Ready.message }}
steps:
  - text: Flux is still trying
    check: conditions.?Stalled.status.orValue('') != 'True'
    evidence: "{{ conditions.?Stalled.message.orValue('') }}"
  - text: Check that the chart's source is ready
    when: conditions.Ready.reason.matches('Artifact|Source')
    command: flux get sources all -A --status-selector ready=false
  - text: Read the release's events
    command: flux events --for {{ 'HelmRelease/' + name }} -n {{ ns }}
  - text: Look for pods that did not start in time
    when: "'Released' in conditions"
    command: kubectl get pods -n {{ object.?spec.targetNamespace.orValue(ns) }}
warnings:
  - Do not delete the HelmRelease. Flux would uninstall the chart.
remedies:
  - id: retry-helm-release
    title: Have Flux try {{ name }} again
    risk: medium
    effect: >-
      Flux resets its count of failures and runs Helm again, which may restart pods. It fails the
      same way unless the cause has been mended.
    when: conditions.Stalled.status == 'True' && conditions.Stalled.reason == 'RetriesExceeded'
    irreversible: true
    # Flux resets when both hold the same value, and it is one that it has not handled yet.
    patch:
      metadata:
        annotations:
          reconcile.fluxcd.io/requestedAt: unstick-{{ conditions.Stalled.lastTransitionTime }}
          reconcile.fluxcd.io/resetAt: unstick-{{ conditions.Stalled.lastTransitionTime }}
