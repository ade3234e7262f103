<?xml version="1.0" encoding="UTF-8"?>
<!-- Weir for a machine that has only a JDK. bin/weir knows it by lib/. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>release</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <files>
    <file>
      <source>../bin/weir</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>../job/target/weir-job.jar</source>
    </file>
    <file>
      <source>../sql/target/weir-flink-sql.jar</source>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>..</directory>
      <outputDirectory/>
      <includes>
        <include>README.md</include>
        <include>LICENSE</include>
        <include>docs/**</include>
        <include>examples/**</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>target/plugins</directory>
      <outputDirectory>plugins</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../api/src/main/proto</directory>
      <outputDirectory>proto</outputDirectory>
    </fileSet>
  </fileSets>
  <!-- bin/weir runs from weir-job.jar and lib/weir together. The group keeps two jars of one name apart. -->
  <dependencySets>
    <dependencySet>
      <!-- What the command line adds to the job. -->
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <excludes>
        <exclude>io.weir:weir-job</exclude>
        <exclude>org.jspecify:jspecify</exclude>
        <!-- The job has its successor, with the same classes. -->
        <exclude>org.lz4:lz4-java</exclude>
        <!-- It is a second copy of flink-rpc-akka. -->
        <exclude>org.apache.flink:flink-rpc-akka-loader</exclude>
      </excludes>
      <scope>runtime</scope>
      <outputDirectory>lib/weir</outputDirectory>
      <outputFileNameMapping>${artifact.groupId}.${artifact.artifactId}-${artifact.version}${dashClassifier?}.jar</outputFileNameMapping>
    </dependencySet>
    <dependencySet>
      <!-- What weir-job.jar leaves to Flink, or holds under another name. -->
      <includes>
        <include>org.apache.flink:*</include>
        <include>org.apache.logging.log4j:*</include>
        <include>org.slf4j:*</include>
        <include>com.google.code.findbugs:jsr305</include>
        <include>org.apache.commons:*</include>
        <include>commons-*:*</include>
        <include>org.snakeyaml:*</include>
      </includes>
      <excludes>
        <exclude>org.apache.flink:flink-rpc-akka-loader</exclude>
      </excludes>
      <scope>runtime</scope>
      <outputDirectory>lib/weir</outputDirectory>
      <outputFileNameMapping>${artifact.groupId}.${artifact.artifactId}-${artifact.version}${dashClassifier?}.jar</outputFileNameMapping>
    </dependencySet>
  </dependencySets>
</assembly>
