id: openshift-pool
summary: An OpenShift MachineConfigPool whose nodes do not take their new configuration.
cli: oc
symptoms:
  config-pool-degraded:
    title: MachineConfigPool {{ name }} is degraded
    severity: critical
    for: 15m
  config-pool-stalled:
    title: The update of MachineConfigPool {{ name }} is stuck
    severity: critical
    for: 10m
causes:
  config-pool-waits:
    why: Pool {{ name }} has updated {{ updated }} of {{ plural(total, "node") }}, and waits for {{ nodes }}.
    steps:
      - &updated
        text: Every node of the pool is updated
        check: 'false'
        evidence: '{{ updated }} of {{ total }}'
        command: oc get machineconfigpool {{ name }}

  config-pool-paused:
    why: >-
      MachineConfigPool {{ name }} is paused, with {{ updated }} of {{ plural(total, "node") }}
      updated. The upgrade cannot finish until it is unpaused.
    end: paused
    steps:
      - *updated
      - text: Find out who paused it, and why. Unpausing drains and reboots its nodes
        command: oc get machineconfigpool {{ name }} -o yaml --show-managed-fields
    remedies: [unpause-pool]

  config-pool-has-no-slot:
    why: >-
      Pool {{ name }} starts on no further node: {{ out }} {{ size(out) == 1 ? "is" : "are" }}
      already cordoned or not Ready, which counts against its maxUnavailable of {{ limit }}.
    end: maxUnavailable used up
    for: 30m
    steps:
      - *updated
      - text: Bring the nodes back into service, once their maintenance is done
        command: oc adm uncordon {{ out }}

  config-pool-idle:
    why: >-
      Pool {{ name }} has updated {{ updated }} of {{ plural(total, "node") }}, but no node is seen
      updating, and none reports a fault.
    for: 90m
    steps:
      - *updated
      - text: Read the controller's log
        command: oc logs -n openshift-machine-config-operator deployment/machine-config-controller --tail=100

  config-pool-updating:
    why: >-
      Pool {{ name }} has updated {{ updated }} of {{ plural(total, "node") }} and reports no fault.
      Its nodes cannot be read.
    quiet: true

  config-render-failed:
    why: 'The MachineConfigs of pool {{ name }} cannot be rendered: {{ message }}'
    end: invalid MachineConfig
    steps:
      - text: Correct or remove the MachineConfig at fault, most likely the newest
        command: oc get machineconfig --sort-by=.metadata.creationTimestamp

  node-config-drift:
    why: >-
      Configuration drift on {{ node }}: {{ file == null ? "its on-disk state" : file }} differs from
      the rendered MachineConfig, so the machine-config daemon refuses to update the
      node.{{ file == null ? " It found: " + detail : "" }}
    end: configuration drift
    steps:
      - text: The node's disk matches its current MachineConfig
        check: 'false'
        evidence: '{{ detail }}'
      - text: See what was changed, and move it into a MachineConfig if it is still needed
        when: file != null
        command: oc debug node/{{ node }} -- chroot /host cat {{ file }}
      - text: Put the original back, or have the daemon overwrite the change and reboot the node
        command: oc debug node/{{ node }} -- chroot /host touch /run/machine-config-daemon-force
    warnings: &keep-config
      - Do not delete the rendered MachineConfig or edit the node's currentConfig annotation.

  node-update-failed:
    why: 'The machine-config daemon on {{ node }} has failed: {{ message }}'
    steps:
      - text: Find the node's daemon, and read its log
        command: oc get pods -n openshift-machine-config-operator --field-selector spec.nodeName={{ node }}
    warnings: *keep-config

  node-not-back-from-update:
    why: '{{ name }} went down during its update and has not come back.'
    steps:
      - text: Look at the machine's console for a failed boot

  node-update-slow:
    why: '{{ name }} is taking its new configuration, reports no fault, and shows no progress.'
    for: 1h
    steps:
      - text: Find the node's daemon, and read its log
        command: oc get pods -n openshift-machine-config-operator --field-selector spec.nodeName={{ name }}
