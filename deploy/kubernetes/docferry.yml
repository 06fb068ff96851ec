# Two copies of `docferry serve`. Both answer searches, and one runs the jobs. docs/deploying.md says how to apply it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: docferry
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: docferry}
  template:
    metadata:
      labels: {app.kubernetes.io/name: docferry}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: docferry
          image: registry.example.com/docferry:0.1.0 # Build it from the Dockerfile.
          args: [serve, -c, /etc/docferry/config.yml]
          env:
            - {name: HF_HOME, value: /tmp/huggingface} # For the model, if `semantic` is set.
          ports:
            - {name: http, containerPort: 8700}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # Requests keep arriving for a moment after a pod is told to stop.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi} # A parser may take up to 1 GB for one file.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/docferry, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: docferry}
              - secret: {name: docferry}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: docferry
spec:
  selector: {app.kubernetes.io/name: docferry}
  ports:
    - {name: http, port: 8700, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: docferry
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: docferry}
