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
      <directory>../api/src/main/proto</directory>
      <outputDirectory>proto</outputDirectory>
    </fileSet>
  </fileSets>
  <!-- The group keeps two jars of one name apart. -->
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <outputDirectory>lib/weir</outputDirectory>
      <outputFileNameMapping>${artifact.groupId}.${artifact.artifactId}-${artifact.version}${dashClassifier?}.jar</outputFileNameMapping>
    </dependencySet>
  </dependencySets>
</assembly>
