# Weir on a Flink cluster, with SeaweedFS as the lake and Trino for SQL. For trying it out: there are no tokens, and
# the ports are open to this machine only.
#   docker compose -f deploy/compose/compose.yaml up --build
name: weir

x-weir: &weir
  image: weir:0.1.0
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  volumes: ["./weir.yaml:/etc/weir/weir.yaml:ro"]
  depends_on:
    s3: {condition: service_healthy}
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
      taskmanager.memory.process.size: 2304m
      taskmanager.memory.managed.size: 256m
      taskmanager.memory.jvm-metaspace.size: 512m
      taskmanager.memory.task.off-heap.size: 256m
      execution.checkpointing.savepoint-dir: s3://lake/savepoints
      s3.endpoint: http://s3:8333
      s3.endpoint.region: us-east-1
      s3.path.style.access: true
      fs.s3a.aws.credentials.provider: com.amazonaws.auth.EnvironmentVariableCredentialsProvider

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -s3
      - -ip=127.0.0.1 # Only its S3 port asks for the keys, so only that is open to the other containers.
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.volumePreallocate=false # The image would take gigabytes of disk at the first write.
      - -master.volumeSizeLimitMB=128
    environment: {AWS_ACCESS_KEY_ID: *key, AWS_SECRET_ACCESS_KEY: *secret}
    volumes: ["lake:/data"]
    # It also makes the bucket, for which the server has no option.
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          wget -q -O /dev/null http://127.0.0.1:8333/healthz &&
          printf 's3.bucket.create -name lake\ns3.bucket.list\n' | weed shell -master=127.0.0.1:9333 | grep -q 'lake.*size'
      interval: 5s
      retries: 30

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
    ports: ["127.0.0.1:16777:16777", "127.0.0.1:16778:16778", "127.0.0.1:9092:9092"]

  trino:
    image: trinodb/trino:434
    environment: {S3_KEY: *key, S3_SECRET: *secret}
    volumes: ["./trino.properties:/etc/trino/catalog/weir.properties:ro"]
    depends_on: [agent]
    ports: ["127.0.0.1:8080:8080"]

volumes:
  lake:
