apiVersion: apps/v1
kind: Deployment
metadata:
  name: docferry-tika
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: docferry-tika}
  template:
    metadata:
      labels: {app.kubernetes.io/name: docferry-tika}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 35002 # The image's own user.
        runAsGroup: 35002
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tika
          image: apache/tika:3.3.2.0-full # With Tesseract.
          env:
            # Java's default is a quarter of the limit below.
            - {name: JAVA_TOOL_OPTIONS, value: -Xmx2g}
          ports:
            - {name: http, containerPort: 9998}
          readinessProbe:
            httpGet: {path: /version, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: docferry-tika
spec:
  selector: {app.kubernetes.io/name: docferry-tika}
  ports:
    - {name: http, port: 9998, targetPort: http}
---
# Tika has no password, and parses other people's files. So only docferry may reach it, and it may reach nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: docferry-tika
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: docferry-tika}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: docferry}
      ports:
        - {port: 9998}
