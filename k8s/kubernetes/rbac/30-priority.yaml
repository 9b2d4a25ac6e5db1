# A busy API server must not queue the replicas' Lease renewals behind their other calls.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: tenure-leases
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: tenure, namespace: tenure-system}
        - kind: ServiceAccount
          serviceAccount: {name: tenure-deployment, namespace: tenure-system}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, list, create, update, delete]
          namespaces: ["*"]
