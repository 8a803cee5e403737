apiVersion: v2
name: joulepod
description: Power profiles, receipts and limits for pods with GPUs
type: application
version: 0.1.0
appVersion: "0.1.0"
# From this release on, a pod's token names its node.
kubeVersion: ">=1.30.0-0"
