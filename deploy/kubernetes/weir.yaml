# Weir under the Flink Kubernetes Operator, behind two agents. Put in your image and bucket, and make two secrets:
#   kubectl create secret generic weir --from-literal=WEIR_TOKEN=...
#   kubectl create secret tls weir-tls --cert=server.pem --key=server.key
# The service account "flink" comes with the operator, and needs a role that may use the bucket.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  weir.yaml: |
    lake: s3://my-bucket/weir
    s3: {region: us-east-1}
    listen: {grpc: "0.0.0.0:16777", http: "0.0.0.0:16778", kafka: "0.0.0.0:9092"}
    # The service below, by a name that the certificate has.
    kafka: {advertise: "weir.default.svc:9092"}
    auth:
      tokens:
        - {token: "${WEIR_TOKEN}", publish: ["*"], subscribe: ["*"], admin: ["*"]}
    tls: {certificate: ../weir-tls/tls.crt, key: ../weir-tls/tls.key}
    parallelism: {ingest: 2, write: 4}
    commit_interval: 5s
    topics:
      orders:
        # Leave this out if anything reads the lake by a glob. See docs/compaction.md.
        retention: {replaced: 10m, history: 7d}
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: weir-job
spec:
  image: weir:0.1.0
  flinkVersion: v2_2 # It needs operator 1.13 or later.
  serviceAccount: flink
  flinkConfiguration:
    # No restart strategy covers a failure before the job is submitted, as when S3 cannot be reached.
    kubernetes.operator.job.restart.failed: "true"
    heartbeat.interval: 2s
    heartbeat.timeout: 20s
    taskmanager.numberOfTaskSlots: "2"
    taskmanager.load-balance.mode: SLOTS
    taskmanager.memory.managed.size: 256m
    taskmanager.memory.task.off-heap.size: 256m
    execution.checkpointing.savepoint-dir: s3://my-bucket/savepoints
    # The S3 plugin's own default does not look for the service account's role.
    fs.s3a.aws.credentials.provider: com.amazonaws.auth.DefaultAWSCredentialsProviderChain
  jobManager:
    resource: {memory: 1536m, cpu: 1}
  taskManager:
    resource: {memory: 4096m, cpu: 2}
  job:
    jarURI: local:///opt/weir/weir-job.jar
    args: [--config=/etc/weir/weir.yaml]
    # The lake is the only state, so an upgrade needs no savepoint.
    upgradeMode: stateless
  podTemplate:
    spec:
      containers:
        - name: flink-main-container
          envFrom: [{secretRef: {name: weir}}]
          volumeMounts:
            - {name: weir, mountPath: /etc/weir}
            - {name: weir-tls, mountPath: /etc/weir-tls}
      volumes:
        - {name: weir, configMap: {name: weir}}
        - {name: weir-tls, secret: {secretName: weir-tls}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-agent
spec:
  replicas: 2
  selector:
    matchLabels: {app: weir-agent}
  template:
    metadata:
      labels: {app: weir-agent}
    spec:
      serviceAccountName: flink
      # Room for the preStop sleep, and then for the 10 s in which the door answers the requests under way.
      terminationGracePeriodSeconds: 45
      securityContext: {runAsUser: 9999, runAsNonRoot: true}
      containers:
        - name: agent
          image: weir:0.1.0
          command: [weir, agent, --config, /etc/weir/weir.yaml]
          env: [{name: WEIR_JAVA_OPTS, value: -Xmx512m}]
          envFrom: [{secretRef: {name: weir}}]
          ports:
            - {name: grpc, containerPort: 16777}
            - {name: https, containerPort: 16778}
            - {name: kafka, containerPort: 9092}
          # Requests still arrive until every proxy has heard that the pod is going.
          lifecycle:
            preStop: {exec: {command: [sleep, "10"]}}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          resources:
            requests: {cpu: "1", memory: 1280Mi}
            limits: {memory: 1280Mi}
          volumeMounts:
            - {name: weir, mountPath: /etc/weir}
            - {name: weir-tls, mountPath: /etc/weir-tls}
      volumes:
        - {name: weir, configMap: {name: weir}}
        - {name: weir-tls, secret: {secretName: weir-tls}}
---
apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: {app: weir-agent}
  ports:
    - {name: grpc, port: 16777, targetPort: grpc}
    - {name: https, port: 16778, targetPort: https}
    - {name: kafka, port: 9092, targetPort: kafka}
