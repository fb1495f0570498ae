apiVersion: v2
name: unstick
description: A Slack bot that finds stuck Kubernetes resources, says why, and fixes them on approval
type: application
version: 0.1.0
appVersion: 0.1.0
