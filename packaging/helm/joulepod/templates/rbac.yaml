{{- $agent := include "joulepod.agent" . }}
{{- $server := include "joulepod.server" . }}
{{- /* A role of the whole cluster has the namespace in its name, which two releases may differ in alone. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ .Release.Namespace }}:{{ $agent }}"
  labels: {{- include "joulepod.labels" (list . "agent") | nindent 4 }}
rules:
  # The pods of its node, and their Jobs' annotations.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  # The UUIDs of DRA's devices.
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ .Release.Namespace }}:{{ $server }}"
  labels: {{- include "joulepod.labels" (list . "server") | nindent 4 }}
rules:
  # It resumes deferred Jobs.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, patch]}
  # It learns that a job has ended, and gives it its receipt.
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # It asks which node an agent's token is of.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
{{- range $component, $name := dict "agent" $agent "server" $server }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list $ $component) | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "{{ $.Release.Namespace }}:{{ $name }}"
  labels: {{- include "joulepod.labels" (list $ $component) | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{{ $.Release.Namespace }}:{{ $name }}"}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $agent }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "agent") | nindent 4 }}
rules:
  # It tells an uninstall from a restart by its own DaemonSet.
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [{{ $agent }}], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $agent }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "joulepod.labels" (list . "agent") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $agent }}}
subjects:
  - {kind: ServiceAccount, name: {{ $agent }}, namespace: {{ .Release.Namespace | quote }}}
