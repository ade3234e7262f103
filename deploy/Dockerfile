# Flink with Weir's job, the S3 plugin, and the command line as `weir`. From the project's root:
#   docker build -f deploy/Dockerfile -t weir:0.1.0 .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -q -Dquick -Prelease -DskipTests package
RUN mkdir /opt/weir && tar -xzf job/target/weir-*.tar.gz -C /opt/weir --strip-components=1

FROM flink:2.2.0-java17
COPY --from=build /opt/weir /opt/weir
# Flink follows a link to a jar, but not one to a folder.
RUN mkdir /opt/flink/plugins/s3-fs-hadoop && ln -s /opt/weir/plugins/s3-fs-hadoop/*.jar /opt/flink/plugins/s3-fs-hadoop
ENV PATH=/opt/weir/bin:$PATH WEIR_LOG_DIR=/opt/flink/log
EXPOSE 16777 16778 9092
