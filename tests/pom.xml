<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weir</groupId>
    <artifactId>weir</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>weir-tests</artifactId>
  <description>Tests of the whole: real processes, clusters and engines.</description>

  <dependencies>
    <dependency>
      <groupId>io.weir</groupId>
      <artifactId>weir-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weir</groupId>
      <artifactId>weir-lake</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>io.weir</groupId>
      <artifactId>weir-sql</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.duckdb</groupId>
      <artifactId>duckdb_jdbc</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- No other module is left to use the second core. -->
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Tests the release archive too. Off with -Dquick, unless -Prelease asks for it. -->
      <id>release</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <weir.release>${maven.multiModuleProjectDirectory}/job/target/weir-${project.version}.tar.gz</weir.release>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
