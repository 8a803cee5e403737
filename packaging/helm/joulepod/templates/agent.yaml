{{- $name := include "joulepod.agent" . }}
{{- $values := .Values.agent }}
{{- $config := include "joulepod.config" (list . (dict
  "node" (dict "observe" .Values.observe "nvml_library" "/run/driver/lib/libnvidia-ml.so.1")
  "server" (dict "url" (include "joulepod.url" .))
  "kubernetes" (dict
    "enabled" true
    "daemon_set" (print .Release.Namespace "/" $name)
    "nri_socket" (print "/run/nri/" (base $values.nriSocket))))) }}
{{- $script := .Files.Get "files/start-agent.sh" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "agent") | nindent 4 }}
data:
  {{- $config | nindent 2 }}
  start-agent.sh: {{ toJson $script }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "agent") | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "joulepod.selector" (list . "agent") | nindent 6 }}
  updateStrategy:
    # A node has room for one agent, so the old one stops first.
    rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}
  template:
    metadata:
      labels: {{- include "joulepod.labels" (list . "agent") | nindent 8 }}
      annotations:
        joulepod/config-digest: {{ print $config $script | sha256sum | quote }}
        {{- with $values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      # The journal names processes by the host's ids, and the driver is found through the host's first.
      hostPID: true
      enableServiceLinks: false
      # Time to restore the GPUs.
      terminationGracePeriodSeconds: 60
      {{- include "joulepod.placement" (list . $values) | nindent 6 }}
      containers:
        - name: agent
          {{- include "joulepod.image" . | nindent 10 }}
          command: [sh, /etc/joulepod/start-agent.sh]
          env:
            - name: JOULEPOD_NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: DRIVER_ROOT
              value: {{ $values.driverRoot | quote }}
            {{- with $values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          securityContext:
            # It opens every GPU without taking one from the device plugin, and sets their limits.
            privileged: true
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
          startupProbe:
            exec: {command: [test, -e, /run/driver/lib, -a, -S, /var/lib/joulepod/agent.sock]}
            periodSeconds: 2
            timeoutSeconds: 5
            # The GPU Operator can take many minutes to build a driver.
            failureThreshold: 3600
          resources: {{ toJson ($values.resources | default dict) }}
          volumeMounts:
            - {name: config, mountPath: /etc/joulepod, readOnly: true}
            # At the host's own paths, so that Slurm's hooks share the journal and its lock.
            - {name: state, mountPath: /var/lib/joulepod}
            - {name: runtime, mountPath: /run/joulepod}
            # Folders, since each socket is made anew when its daemon restarts.
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            - {name: nri, mountPath: /run/nri, readOnly: true}
            - {name: driver, mountPath: /run/driver}
            - {name: tmp, mountPath: /tmp}
            {{- with $values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
        - name: state
          hostPath: {path: /var/lib/joulepod, type: DirectoryOrCreate}
        - name: runtime
          hostPath: {path: /run/joulepod, type: DirectoryOrCreate}
        - name: pod-resources
          hostPath: {path: {{ print $values.kubeletDir "/pod-resources" | clean | quote }}, type: Directory}
        - name: nri
          hostPath: {path: {{ dir $values.nriSocket | quote }}, type: DirectoryOrCreate}
        - {name: driver, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with $values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
