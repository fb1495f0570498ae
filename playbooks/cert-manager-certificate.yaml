id: cert-manager-certificate
summary: A cert-manager Certificate that does not become ready.
title: Certificate {{ name }} is not ready
detect:
  apiVersion: cert-manager.io/v1
  kind: Certificate
  when: >-
    !has(object.metadata.deletionTimestamp) && conditions.?Ready.status.orValue('') != 'True'
  # A DNS-01 challenge waits for its record to spread.
  for: 30m
why: >-
  {{ object.spec.issuerRef.?kind.orValue('Issuer') }} {{ object.spec.issuerRef.name }} has not issued a
  valid certificate for {{ ns }}/{{ name }}.
  {{ conditions.?Issuing.message.or(conditions.?Ready.message).orValue('cert-manager has reported nothing on it.') }}
steps:
  - text: cert-manager has looked at it
    check: size(conditions) > 0
  - text: Check that cert-manager is running
    when: size(conditions) == 0
    command: kubectl get pods -A -l app.kubernetes.io/name=cert-manager
  - text: The last certificate has not expired
    when: object.?status.notAfter.hasValue()
    check: timestamp(object.status.notAfter) > now
    evidence: its end is {{ object.status.notAfter }}
  - text: Check that the issuer is ready
    command: >-
      kubectl describe {{ object.spec.issuerRef.?kind.orValue('Issuer') + '.' +
      object.spec.issuerRef.?group.orValue('cert-manager.io') }} {{ object.spec.issuerRef.name }} -n {{ ns }}
  - text: Find the request, order or challenge that is waiting
    command: kubectl get certificaterequests,orders.acme.cert-manager.io,challenges -n {{ ns }} -o wide
  - text: Once the cause is mended, retry; cert-manager waits an hour or more after a failure
    when: object.?status.lastFailureTime.hasValue()
    evidence: last failed at {{ object.status.lastFailureTime }}
    command: cmctl renew {{ name }} -n {{ ns }}
warnings:
  - Do not delete the Secret or retry in a loop. Public issuers limit how often they are asked.
