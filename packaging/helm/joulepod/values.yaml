# Meter pods, and write to no GPU. Set it to false to let pods have their profiles.
observe: true

# scripts/image builds it. Import it on each node, or push it to your registry and name that here.
image:
  repository: localhost/joulepod
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Any section of joulepod's config, for the agents and the server. Pods restart when it changes.
#   config:
#     site: {site: germany}
#     kubernetes:
#       allowed_namespaces: [research]
#       namespace_defaults: {serving: max-q-inference}
config: {}

# Files that the config names, by name and content: --set-file 'files.grid\.csv=grid.csv'.
# A ConfigMap holds 1 MiB; mount larger files with `volumes` and `volumeMounts`.
files: {}

agent:
  # Helm adds your labels to this one. Set it to null to drop it.
  nodeSelector:
    nvidia.com/gpu.present: "true"
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # The host's folder that NVIDIA's driver is installed under. By default it is the GPU Operator's,
  # or else the host's root.
  driverRoot: ""
  kubeletDir: /var/lib/kubelet
  # It need not exist.
  nriSocket: /var/run/nri/nri.sock
  priorityClassName: ""
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

server:
  # The name or address that agents reach it by. By default it is its Service's name.
  host: ""
  port: 9584
  # Listen on its node's own addresses. Give `host` and `nodeSelector` with it.
  hostNetwork: false
  serviceType: ClusterIP
  # The ledger's volume. Uninstalling keeps it, and installing again finds it.
  storage:
    size: 20Gi
    # The cluster's default class if left out. "" takes only a volume that has no class.
    className: null
    # A claim of your own, in place of the chart's.
    existingClaim: ""
  tls:
    # A Secret of your own with tls.crt and tls.key for `host`. Without it, the chart makes an
    # authority and a certificate, which last ten years and are kept over upgrades.
    existingSecret: ""
    # The authority of your own certificate, in PEM. By default it is that Secret's ca.crt, or else
    # the public authorities.
    ca: ""
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []
