id: asked
summary: An object that a person asked about with `why`, and that no check had noticed.
symptoms:
  asked:
    title: '{{ kind }} {{ name }} is waiting'
    severity: info
    for: 0s
causes: {}
