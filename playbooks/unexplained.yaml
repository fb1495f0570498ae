id: unexplained
summary: What is said when the evidence runs out before a cause is found.
causes:
  unexplained:
    why: >-
      {{ kind }} {{ name }} is waiting{{ next == null ? "" : " on " + next }}, and nothing that
      could be read says why.
    end: no further evidence
    steps:
      - text: Read its conditions and events
        command: >-
          kubectl describe {{ kind }} {{ name }} {{ ns == "" ? [] : ["-n", ns] }}
