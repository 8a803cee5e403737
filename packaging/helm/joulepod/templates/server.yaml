{{- $name := include "joulepod.server" . }}
{{- $values := .Values.server }}
{{- $port := int $values.port }}
{{- $tls := include "joulepod.tls" . | fromJson }}
{{- /* For commands in its own pod. A site's certificate may have only the one name. */}}
{{- $url := ternary (printf "https://localhost:%d" $port) (include "joulepod.url" .) (empty $values.tls.existingSecret) }}
{{- $config := include "joulepod.config" (list . (dict
  "server" (dict
    "url" $url
    "listen" (printf "0.0.0.0:%d" $port)
    "munge" false
    "tls_certificate" "/etc/joulepod-tls/tls.crt"
    "tls_key" "/etc/joulepod-tls/tls.key")
  "kubernetes" (dict
    "enabled" true
    "agent_account" (print .Release.Namespace "/" (include "joulepod.agent" .))))) }}
{{- $start := .Files.Get "files/start-server.sh" }}
{{- $command := .Files.Get "files/joulepod.sh" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
data:
  {{- $config | nindent 2 }}
  start-server.sh: {{ toJson $start }}
  joulepod.sh: {{ toJson $command }}
{{- if not $values.tls.existingSecret }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}-tls
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
  annotations:
    joulepod/host: {{ include "joulepod.host" . | quote }}
data:
  {{- range $key, $value := $tls }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
{{- end }}
{{- if not $values.storage.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- if kindIs "string" $values.storage.className }}
  storageClassName: {{ quote $values.storage.className }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $values.storage.size }}}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
spec:
  type: {{ $values.serviceType }}
  selector: {{- include "joulepod.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: https, port: {{ $port }}, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
spec:
  # The state folder has room for one server.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "joulepod.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "joulepod.labels" (list . "server") | nindent 8 }}
      annotations:
        joulepod/config-digest: {{ print $config $start $command (get $tls "tls.crt") | sha256sum | quote }}
        {{- with $values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext:
        # The image's user joulepod.
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- include "joulepod.placement" (list . $values) | nindent 6 }}
      containers:
        - name: server
          {{- include "joulepod.image" . | nindent 10 }}
          command: [sh, /etc/joulepod/start-server.sh]
          env: {{ toJson ($values.env | default list) }}
          ports:
            - {name: https, containerPort: {{ $port }}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 1
            timeoutSeconds: 5
            # An upgrade converts the ledger before the server listens.
            failureThreshold: 3600
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 30
            timeoutSeconds: 20
          resources: {{ toJson ($values.resources | default dict) }}
          volumeMounts:
            - {name: config, mountPath: /etc/joulepod, readOnly: true}
            - {name: command, mountPath: /usr/local/bin, readOnly: true}
            - {name: tls, mountPath: /etc/joulepod-tls, readOnly: true}
            - {name: state, mountPath: /var/lib/joulepod-server}
            - {name: cache, mountPath: /var/cache/joulepod}
            - {name: tmp, mountPath: /tmp}
            {{- with $values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: command
          configMap:
            name: {{ $name }}
            items: [{key: joulepod.sh, path: joulepod, mode: 0555}]
        - name: tls
          secret:
            secretName: {{ $values.tls.existingSecret | default (print $name "-tls") | quote }}
            defaultMode: 0440
        - name: state
          persistentVolumeClaim: {claimName: {{ $values.storage.existingClaim | default $name | quote }}}
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with $values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
