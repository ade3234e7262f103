<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weir</groupId>
    <artifactId>weir</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weir-job</artifactId>
  <description>Configuration and the job graph.</description>

  <dependencies>
    <dependency>
      <groupId>io.weir</groupId>
      <artifactId>weir-server</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
      <version>2.0.8</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weir</groupId>
      <artifactId>weir-lake</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- The one jar for a Flink cluster. Off with -Dquick, unless -Prelease asks for it. -->
      <id>release</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>shade</goal>
                </goals>
                <configuration>
                  <outputFile>${project.build.directory}/weir-job.jar</outputFile>
                  <createDependencyReducedPom>false</createDependencyReducedPom>
                  <artifactSet>
                    <!-- Flink has these, and always prefers its own. The release archive lists them too. -->
                    <excludes>
                      <exclude>org.apache.flink:*</exclude>
                      <exclude>org.apache.logging.log4j:*</exclude>
                      <exclude>org.slf4j:*</exclude>
                      <exclude>com.google.code.findbugs:jsr305</exclude>
                    </excludes>
                  </artifactSet>
                  <filters>
                    <filter>
                      <artifact>*:*</artifact>
                      <excludes>
                        <exclude>**/module-info.class</exclude>
                        <exclude>META-INF/MANIFEST.MF</exclude>
                        <exclude>META-INF/*.SF</exclude>
                        <exclude>META-INF/*.DSA</exclude>
                        <exclude>META-INF/*.RSA</exclude>
                      </excludes>
                    </filter>
                    <filter>
                      <!-- Native code for Linux and macOS on x86-64 and arm64, and for Windows on x86-64. -->
                      <artifact>com.github.luben:zstd-jni</artifact>
                      <includes>
                        <include>com/**</include>
                        <include>darwin/**</include>
                        <include>linux/aarch64/**</include>
                        <include>linux/amd64/**</include>
                        <include>win/amd64/**</include>
                      </includes>
                    </filter>
                    <filter>
                      <!-- For a client's telemetry, and the sources of its messages. -->
                      <artifact>org.apache.kafka:kafka-clients</artifact>
                      <excludes>
                        <exclude>org/apache/kafka/shaded/**</exclude>
                        <exclude>common/**</exclude>
                      </excludes>
                    </filter>
                    <filter>
                      <!-- Only the status messages and the common types are used. The rest is for Google's own services. -->
                      <artifact>com.google.api.grpc:proto-google-common-protos</artifact>
                      <includes>
                        <include>com/google/rpc/**</include>
                        <include>com/google/type/**</include>
                      </includes>
                    </filter>
                    <filter>
                      <!-- weir-sql has its own. -->
                      <artifact>org.apache.iceberg:iceberg-core</artifact>
                      <excludes>
                        <exclude>org/apache/iceberg/util/ThreadPools*</exclude>
                      </excludes>
                    </filter>
                  </filters>
                  <!-- Flink has older releases of these, which would win wherever it loads its own classes first. -->
                  <relocations>
                    <relocation>
                      <pattern>org.apache.commons</pattern>
                      <shadedPattern>io.weir.shaded.org.apache.commons</shadedPattern>
                    </relocation>
                    <relocation>
                      <pattern>org.snakeyaml</pattern>
                      <shadedPattern>io.weir.shaded.org.snakeyaml</shadedPattern>
                    </relocation>
                  </relocations>
                  <transformers>
                    <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                      <mainClass>io.weir.job.ClusterJob</mainClass>
                      <manifestEntries>
                        <Multi-Release>true</Multi-Release>
                      </manifestEntries>
                    </transformer>
                    <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                    <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer"/>
                  </transformers>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
