{{- if and .Values.nodeCondition .Values.admissionPolicy.enabled -}}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version -}}
{{- fail "nodeCondition's admission policy needs Kubernetes 1.30; admissionPolicy.enabled=false lets every pod patch every Node's status instead" -}}
{{- end -}}
# RBAC cannot limit nodes/status to one Node, or keep a pod off that Node's other conditions. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "sandsweep.fullname" . }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [nodes/status]
  matchConditions:
    - name: from-sandsweep
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "sandsweep.serviceAccountName" . }}'
  variables:
    - name: before
      expression: "has(oldObject.status.conditions) ? oldObject.status.conditions.filter(c, c.type != 'SandboxTeardownStuck') : []"
    - name: after
      expression: "has(object.status.conditions) ? object.status.conditions.filter(c, c.type != 'SandboxTeardownStuck') : []"
  validations:
    - message: sandsweep may update only the Node that its pod runs on
      reason: Forbidden
      expression: >-
        has(request.userInfo.extra)
        && 'authentication.kubernetes.io/node-name' in request.userInfo.extra
        && request.userInfo.extra['authentication.kubernetes.io/node-name'][0] == object.metadata.name
    - message: sandsweep may change no condition but SandboxTeardownStuck
      reason: Forbidden
      expression: >-
        variables.after.all(c, c in variables.before) && variables.before.all(c, c in variables.after)
    {{- /* A disk is detached once volumesInUse drops it, and mounted once volumesAttached has it. */}}
    {{- range list "metadata.labels" "metadata.annotations" "metadata.ownerReferences" "metadata.finalizers" "status.volumesInUse" "status.volumesAttached" }}
    - message: sandsweep may not change a Node's {{ splitList "." . | last }}
      reason: Forbidden
      expression: >-
        has(object.{{ . }})
        ? has(oldObject.{{ . }}) && object.{{ . }} == oldObject.{{ . }}
        : !has(oldObject.{{ . }})
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "sandsweep.fullname" . }}
  labels:
    {{- include "sandsweep.labels" . | nindent 4 }}
spec:
  policyName: {{ include "sandsweep.fullname" . }}
  validationActions: [Deny]
{{- end }}
