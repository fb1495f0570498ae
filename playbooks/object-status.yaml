id: object-status
summary: An object of a kind that no other playbook knows, told in the words of its own status.
causes:
  status-not-ready:
    why: >-
      {{ kind }} {{ name }} reports {{ reason == null ? state : state + " (" + reason + ")" }}{{ message == null ? "." : ": " + message }}
    end: '{{ state }}'
    steps:
      - text: Its status is healthy
        check: 'false'
        evidence: '{{ [state] + others }}'
        command: >-
          kubectl describe {{ resource }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }}
      - text: That is its controller's own account. For more, read that controller's log
