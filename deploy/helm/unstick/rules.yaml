# Written by `npm run generate`. Edit the kinds, the remedies or src/rbac/ instead.
read:
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - admin-acks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - admin-gates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - cluster-autoscaler-status
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - resourcequotas
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - autoscaling.k8s.io
    resources:
      - verticalpodautoscalers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - bootstrap.cluster.x-k8s.io
    resources:
      - kubeadmconfigs
      - kubeadmconfigtemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cert-manager.io
    resources:
      - certificates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - "*"
      - clusters
      - machinedeployments
      - machinehealthchecks
      - machinepools
      - machines
      - machinesets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusteroperators
      - clusterversions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - controlplane.cluster.x-k8s.io
    resources:
      - "*"
      - kubeadmcontrolplanes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - eks.amazonaws.com
    resources:
      - nodeclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - helm.toolkit.fluxcd.io
    resources:
      - helmreleases
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - "*"
      - vspherevms
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ipam.cluster.x-k8s.io
    resources:
      - "*"
      - globalinclusterippools
      - inclusterippools
      - ipaddressclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.azure.com
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.k8s.aws
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.k8s.gcp
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.sh
    resources:
      - nodeclaims
      - nodepools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machineconfiguration.openshift.io
    resources:
      - machineconfigpools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - metal3.io
    resources:
      - baremetalhosts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - snapshot.storage.k8s.io
    resources:
      - "*"
      - volumesnapshots
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - storageclasses
      - volumeattachments
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - vmoperator.vmware.com
    resources:
      - virtualmachines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - vmware.infrastructure.cluster.x-k8s.io
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
logs:
  - apiGroups:
      - ""
    resources:
      - pods/log
    verbs:
      - get
events:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
remedies:
  correct-selector:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
      - apiGroups:
          - apps
        resources:
          - daemonsets
          - deployments
          - statefulsets
        verbs:
          - get
          - patch
  set-requests:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
      - apiGroups:
          - apps
        resources:
          - daemonsets
          - deployments
          - statefulsets
        verbs:
          - get
          - patch
  recreate-pod:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
  roll-back:
    rules:
      - apiGroups:
          - apps
        resources:
          - deployments
        verbs:
          - get
          - patch
  delete-finished-pod:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
  force-delete-pod:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
  out-of-service:
    rules:
      - apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - get
          - patch
  remove-finalizer:
    rules:
      - apiGroups:
          - ""
        resources:
          - persistentvolumeclaims
          - persistentvolumes
          - pods
        verbs:
          - get
          - patch
  remove-api-service:
    rules:
      - apiGroups:
          - apiregistration.k8s.io
        resources:
          - apiservices
        verbs:
          - delete
          - get
  add-replica:
    rules:
      - apiGroups:
          - apps
        resources:
          - deployments
        verbs:
          - get
          - patch
      - apiGroups:
          - autoscaling
        resources:
          - horizontalpodautoscalers
        verbs:
          - get
          - patch
  evict-unhealthy:
    rules:
      - apiGroups:
          - policy
        resources:
          - poddisruptionbudgets
        verbs:
          - get
          - patch
  relax-budget:
    rules:
      - apiGroups:
          - policy
        resources:
          - poddisruptionbudgets
        verbs:
          - get
          - patch
  open-budget:
    rules:
      - apiGroups:
          - policy
        resources:
          - poddisruptionbudgets
        verbs:
          - get
          - patch
  abandon-drain:
    rules:
      - apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - get
          - patch
  allow-disruption:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - get
          - patch
  resume:
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - clusters
          - machinedeployments
          - machines
          - machinesets
        verbs:
          - get
          - patch
      - apiGroups:
          - controlplane.cluster.x-k8s.io
        resources:
          - kubeadmcontrolplanes
        verbs:
          - get
          - patch
      - apiGroups:
          - infrastructure.cluster.x-k8s.io
        resources:
          - vspheremachines
          - vspherevms
        verbs:
          - get
          - patch
      - apiGroups:
          - ipam.cluster.x-k8s.io
        resources:
          - globalinclusterippools
          - inclusterippools
          - ipaddressclaims
        verbs:
          - get
          - patch
  replace-machine:
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - machines
        verbs:
          - delete
          - get
  skip-drain:
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - machines
        verbs:
          - get
          - patch
  skip-detach-wait:
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - machines
        verbs:
          - get
          - patch
  release-hook:
    rules:
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - machines
        verbs:
          - get
          - patch
  remove-machine-finalizer:
    rules:
      - apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - delete
          - get
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - machines
        verbs:
          - get
          - patch
  remove-etcd-member:
    execIn: kube-system
    rules:
      - apiGroups:
          - ""
        resources:
          - pods/exec
        verbs:
          - create
          - get
  replace-registry-ca:
    rules:
      - apiGroups:
          - bootstrap.cluster.x-k8s.io
        resources:
          - kubeadmconfigtemplates
        verbs:
          - get
          - patch
      - apiGroups:
          - cluster.x-k8s.io
        resources:
          - clusters
        verbs:
          - get
          - patch
      - apiGroups:
          - controlplane.cluster.x-k8s.io
        resources:
          - kubeadmcontrolplanes
        verbs:
          - get
          - patch
  swap-pin-for-family:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
      - apiGroups:
          - apps
        resources:
          - daemonsets
          - deployments
          - statefulsets
        verbs:
          - get
          - patch
  raise-pool-limit:
    rules:
      - apiGroups:
          - karpenter.sh
        resources:
          - nodepools
        verbs:
          - get
          - patch
  cap-vpa:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
      - apiGroups:
          - autoscaling.k8s.io
        resources:
          - verticalpodautoscalers
        verbs:
          - get
          - patch
  pin-architecture:
    rules:
      - apiGroups:
          - ""
        resources:
          - pods
        verbs:
          - delete
          - get
      - apiGroups:
          - apps
        resources:
          - daemonsets
          - deployments
          - statefulsets
        verbs:
          - get
          - patch
  label-masters:
    rules:
      - apiGroups:
          - ""
        resources:
          - nodes
        verbs:
          - get
          - patch
  unpause-pool:
    rules:
      - apiGroups:
          - machineconfiguration.openshift.io
        resources:
          - machineconfigpools
        verbs:
          - get
          - patch
  retry-helm-release:
    rules:
      - apiGroups:
          - helm.toolkit.fluxcd.io
        resources:
          - helmreleases
        verbs:
          - get
          - patch
