# Flink with Weir's job, and the command line as `weir`. From the project's root:
#   docker build -f deploy/Dockerfile -t weir:0.1.0 .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -q -Dquick -Prelease -DskipTests package
RUN mkdir /opt/weir && tar -xzf job/target/weir-*.tar.gz -C /opt/weir --strip-components=1

FROM flink:2.2.0-java17
COPY --from=build /opt/weir /opt/weir
ENV PATH=/opt/weir/bin:$PATH WEIR_LOG_DIR=/opt/flink/log
EXPOSE 16777 16778
