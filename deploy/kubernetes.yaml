# Two replicas on a PostgreSQL database of yours. docs/deployment.md lists what to replace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: promptcell
data:
  promptcell.toml: |
    [http]
    allowed_hosts = ["prompts.example.com", "promptcell"]

    [store]
    postgres_env = "DATABASE_URL"

    [[tenants]]
    name = "acme"
    # promptcell token --user ci --scope publish
    tokens = [{ user = "ci", sha256 = "REPLACE", scopes = ["publish"] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: promptcell
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: promptcell }
  template:
    metadata:
      labels: { app.kubernetes.io/name: promptcell }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: promptcell }
      containers:
        - name: promptcell
          image: registry.example.com/promptcell:latest
          args:
            - serve
            - --config=/etc/promptcell/promptcell.toml
            - --http=:8080
            - --metrics=:9090
            - --log-format=json
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: promptcell-database, key: url }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Balancers learn a little late that a pod is going.
            preStop:
              sleep: { seconds: 5 }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # Without subPath, so that edits of the ConfigMap reach the running server.
            - { name: config, mountPath: /etc/promptcell, readOnly: true }
            # Compiled code goes to a private folder in here.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: promptcell }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: promptcell
spec:
  selector: { app.kubernetes.io/name: promptcell }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: promptcell
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: promptcell }
