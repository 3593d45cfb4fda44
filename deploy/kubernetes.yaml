# Two replicas. Set `image` to your build of deploy/Dockerfile, and TALLY_STATE in .env to a
# postgres:// URL, which the replicas share. Then:
#   kubectl create secret generic tally --from-env-file=.env
#   kubectl create configmap tally --from-file=tally.toml
#   kubectl apply --filename kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tally
  labels: &labels
    app.kubernetes.io/name: tally
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # They would add variables named TALLY_*.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: tally
          image: registry.example.com/tally:0.1.0
          # Tally finds tally.toml here.
          workingDir: /etc/tally
          envFrom:
            - secretRef: {name: tally}
          env:
            # Named here so that a pod cannot start without it. With state of its own, each
            # replica would answer every Discord message.
            - name: TALLY_STATE
              valueFrom:
                secretKeyRef: {name: tally, key: TALLY_STATE}
            - {name: TALLY_LISTEN, value: "0.0.0.0:8080"}
            - {name: TALLY_LOG_FORMAT, value: json}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/tally, readOnly: true}
            - {name: home, mountPath: /var/lib/tally}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: tally}}
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: tally
spec:
  selector:
    app.kubernetes.io/name: tally
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tally
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tally
