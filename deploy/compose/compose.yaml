# Weir on a Flink cluster, with MinIO as the lake and Trino for SQL. For trying it out: there are no tokens, and the
# ports are open to this machine only.
#   docker compose -f deploy/compose/compose.yaml up --build
name: weir

x-weir: &weir
  image: weir:0.1.0
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  volumes: ["./weir.yaml:/etc/weir/weir.yaml:ro"]
  depends_on:
    minio: {condition: service_healthy}
  environment:
    S3_KEY: &key example-access-key
    S3_SECRET: &secret example-secret-key
    # For Flink's S3 plugin. Flink would log and show an access key that was among its properties.
    AWS_ACCESS_KEY_ID: *key
    AWS_SECRET_ACCESS_KEY: *secret
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      heartbeat.interval: 2s
      heartbeat.timeout: 20s
      taskmanager.numberOfTaskSlots: 2
      taskmanager.load-balance.mode: SLOTS
      taskmanager.memory.process.size: 2g
      taskmanager.memory.managed.size: 0m
      taskmanager.memory.task.off-heap.size: 256m
      execution.checkpointing.savepoint-dir: s3://lake/savepoints
      s3.endpoint: http://minio:9000
      s3.endpoint.region: us-east-1
      s3.path.style.access: true
      fs.s3a.aws.credentials.provider: com.amazonaws.auth.EnvironmentVariableCredentialsProvider

services:
  minio:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    entrypoint: [sh, -c, mkdir -p /data/lake && exec minio server /data]
    environment: {MINIO_ROOT_USER: *key, MINIO_ROOT_PASSWORD: *secret, MINIO_UPDATE: "off", MINIO_BROWSER: "off"}
    volumes: ["lake:/data"]
    healthcheck: {test: [CMD, mc, ready, local], interval: 2s, retries: 30}

  jobmanager:
    <<: *weir
    command:
      - standalone-job
      - --jars=local:///opt/weir/weir-job.jar
      - --job-classname=io.weir.job.ClusterJob
      - -- # Or Flink takes --config for its own --configDir.
      - --config=/etc/weir/weir.yaml
    ports: ["127.0.0.1:8081:8081"]

  taskmanager:
    <<: *weir
    command: [taskmanager]
    deploy: {replicas: 2}

  agent:
    <<: *weir
    entrypoint: [weir, agent, --config, /etc/weir/weir.yaml]
    user: flink
    ports: ["127.0.0.1:16777:16777", "127.0.0.1:16778:16778"]

  trino:
    image: trinodb/trino:434
    environment: {S3_KEY: *key, S3_SECRET: *secret}
    volumes: ["./trino.properties:/etc/trino/catalog/weir.properties:ro"]
    depends_on: [agent]
    ports: ["127.0.0.1:8080:8080"]

volumes:
  lake:
