image:
  # Required. No image is published: build the Dockerfile and push it to your own registry.
  repository: ''
  # The chart's appVersion by default. Put one such as '1.10' in quotes.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

slack:
  # Required. A Secret with SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (socket) or SLACK_SIGNING_SECRET (http).
  existingSecret: ''
  # socket needs no way in from outside. http adds a Service for Slack's requests.
  mode: socket
  # For http mode. It routes /slack/events alone, so that metrics stay inside.
  ingress:
    enabled: false
    className: ''
    host: ''
    tlsSecret: ''
    annotations: {}

# The name on cards of the cluster that the bot runs in. Unused when config.clusters is set.
clusterName: cluster

# The configuration file, except for `remedies`, which is below.
config:
  # Required. A channel's ID or name.
  channel: ''
  # User and user-group IDs.
  approvers: []

# Your own playbooks: by file name, its content as text or as YAML.
playbooks: {}

remedies:
  # Until this is true, the bot has no right to write and offers no fix.
  enabled: false
  # Remedies that are neither offered nor given rights.
  disabled: []
  hourlyCap: 10
  # Lets the etcd remedy run commands in kube-system's pods, which is as good as cluster-admin.
  # It is needed only where this cluster is a Cluster API cluster that manages itself.
  allowExec: false
  # Runs remedies in pods of their own, which alone may write and which hold no Slack token.
  split: false
  replicas: 1
  # With split, replaces kubeconfigSecret in those pods. It must have the same keys and contexts.
  kubeconfigSecret: ''

rbac:
  create: true
  # The last lines of a crashed container tell an image of the wrong architecture.
  podLogs: true
  # More to read, such as configmaps, widgets.example.com or '*.example.com': the kinds that your
  # playbooks detect on, and your operators' kinds. `secrets` and '*.*' expose every Secret's data.
  alsoRead: []
  # More to patch, so that their finalizers can be removed and your playbooks' remedies can run.
  alsoPatch: []

serviceAccount:
  annotations: {}
  # For the account of the split remedy workers.
  remediesAnnotations: {}

# For a fleet: a Secret that is mounted at /etc/unstick/kube, for config.clusters[].kubeconfig.
kubeconfigSecret: ''

redis:
  # A Secret with REDIS_URL, and optionally REDIS_PASSWORD. With it, the chart runs no Redis.
  existingSecret: ''
  bundled:
    image: redis:8-alpine
    # A Secret with REDIS_PASSWORD. Without it one is generated, which `helm template` and
    # Argo CD would do anew each time.
    passwordSecret: ''
    size: 1Gi
    storageClass: ''
    # Admits only the bot's pods, as whoever can write to Redis can forge an approval.
    networkPolicy: true
    resources:
      requests: { cpu: 10m, memory: 64Mi }
      limits: { memory: 512Mi }

monitoring:
  # Both need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # What your Prometheus selects them by.
  labels: {}

replicas: 2
logLevel: info
resources:
  requests: { cpu: 50m, memory: 256Mi }
  limits: { memory: 1Gi }
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
