{{- define "joulepod.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-joulepod") (contains "joulepod" .Release.Name) -}}
{{- $name | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "joulepod.agent" -}}{{ include "joulepod.name" . }}-agent{{- end -}}
{{- define "joulepod.server" -}}{{ include "joulepod.name" . }}-server{{- end -}}

{{- define "joulepod.host" -}}
{{- .Values.server.host | default (printf "%s.%s.svc" (include "joulepod.server" .) .Release.Namespace) -}}
{{- end -}}

{{- define "joulepod.url" -}}
{{- $host := include "joulepod.host" . -}}
https://{{ ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ int .Values.server.port }}
{{- end -}}

{{/* These two take (list $ COMPONENT). */}}
{{- define "joulepod.selector" -}}
app.kubernetes.io/name: joulepod
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "joulepod.labels" -}}
{{ include "joulepod.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "joulepod.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* Where a pod may run. It takes (list $ VALUES), with the agent's or the server's values. */}}
{{- define "joulepod.placement" -}}
{{- $labels := dict -}}
{{- range $label, $value := (last .).nodeSelector -}}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $labels $label (toString $value) }}{{ end -}}
{{- end -}}
nodeSelector: {{ toJson $labels }}
tolerations: {{ toJson ((last .).tolerations | default list) }}
imagePullSecrets: {{ toJson ((first .).Values.image.pullSecrets | default list) }}
{{- with (last .).priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end -}}

{{/*
The server's certificate, its key and its authority, as JSON. The first call keeps them in the
values, since each call of genCA gives another authority.
*/}}
{{- define "joulepod.tls" -}}
{{- if not .Values.madeTls -}}
  {{- $own := .Values.server.tls -}}
  {{- $host := include "joulepod.host" . -}}
  {{- $name := $own.existingSecret | default (print (include "joulepod.server" .) "-tls") -}}
  {{- $secret := lookup "v1" "Secret" .Release.Namespace $name -}}
  {{- $tls := dict -}}
  {{- range $key, $value := $secret.data }}{{ $_ := set $tls $key (b64dec $value) }}{{ end -}}
  {{- if $own.existingSecret -}}
    {{- if $own.ca -}}
      {{- $_ := set $tls "ca.crt" $own.ca -}}
    {{- else if not $secret -}}
      {{- fail (printf "the Secret %s/%s cannot be read; create it first, or give its authority as server.tls.ca" .Release.Namespace $name) -}}
    {{- end -}}
  {{- else if ne (dig "metadata" "annotations" "joulepod/host" "" $secret) $host -}}
    {{- $addresses := list "127.0.0.1" -}}
    {{- $names := list "localhost" -}}
    {{- if regexMatch "^[0-9.]+$|:" $host -}}
      {{- $addresses = append $addresses $host -}}
    {{- else -}}
      {{- $names = append $names $host -}}
    {{- end -}}
    {{- $authority := genCA "joulepod authority" 3650 -}}
    {{- $signed := genSignedCert "joulepod server" $addresses $names 3650 $authority -}}
    {{- $tls = dict "tls.crt" $signed.Cert "tls.key" $signed.Key "ca.crt" $authority.Cert -}}
  {{- end -}}
  {{- $_ := set .Values "madeTls" $tls -}}
{{- end -}}
{{- toJson .Values.madeTls -}}
{{- end -}}

{{/*
The data of a ConfigMap for /etc/joulepod. It takes (list $ SECTIONS), with the sections that the
chart sets for that program.
*/}}
{{- define "joulepod.config" -}}
{{- $root := first . -}}
{{- $sections := last . -}}
{{- $given := deepCopy ($root.Values.config | default dict) -}}
{{- if hasKey ($given.node | default dict) "observe" -}}
  {{- fail "config.node.observe is the chart's to set; use the value observe" -}}
{{- end -}}
{{- $data := deepCopy ($root.Values.files | default dict) -}}
{{- with get (include "joulepod.tls" $root | fromJson) "ca.crt" -}}
  {{- $_ := set $data "server-ca.crt" . -}}
  {{- $_ := set $sections.server "ca_file" "server-ca.crt" -}}
{{- end -}}
{{- $_ := set $data "config.toml" (mergeOverwrite $sections $given | toToml) -}}
{{- toYaml $data -}}
{{- end -}}
