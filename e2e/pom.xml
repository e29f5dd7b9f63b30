<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.sandsweep</groupId>
    <artifactId>sandsweep-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>sandsweep-e2e</artifactId>
  <description>The built product against the real kernel.</description>

  <dependencies>
    <!-- Tests the fake API, and has the kinds that the chart renders. It comes first, or the
         product's exclusions would apply to it. -->
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>kubernetes-client</artifactId>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>io.fabric8</groupId>
          <artifactId>kubernetes-httpclient-vertx</artifactId>
        </exclusion>
        <exclusion>
          <groupId>io.fabric8</groupId>
          <artifactId>kubernetes-httpclient-vertx-5</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- Orders the build: these tests run the launcher that the controller module packages. -->
    <dependency>
      <groupId>io.sandsweep</groupId>
      <artifactId>sandsweep</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <!-- It has the same class names as the full library, which the CEL evaluator needs. -->
        <exclusion>
          <groupId>com.google.protobuf</groupId>
          <artifactId>protobuf-javalite</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.vertx</groupId>
      <artifactId>vertx-core</artifactId>
      <version>5.2.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers-k3s</artifactId>
      <version>2.0.5</version>
      <scope>test</scope>
    </dependency>
    <!-- Evaluates the chart's admission policy. -->
    <dependency>
      <groupId>dev.cel</groupId>
      <artifactId>cel</artifactId>
      <version>0.15.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The product needs the cores more than the tests do. -->
          <argLine>-XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
          <systemPropertyVariables>
            <sandsweep.repository>${project.basedir}/..</sandsweep.repository>
            <logback.configurationFile>logback-test.xml</logback.configurationFile>
            <sandsweep.version>${project.version}</sandsweep.version>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <excludedGroups>cluster</excludedGroups>
            </configuration>
          </execution>
          <!-- A real cluster needs the cores to itself, so its tests come after the others. They
               mostly wait, so all of them run at once. -->
          <execution>
            <id>cluster</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>cluster</groups>
              <properties>
                <configurationParameters>
                  junit.jupiter.execution.timeout.default=10m
                  junit.jupiter.execution.parallel.mode.default=concurrent
                  junit.jupiter.execution.parallel.config.fixed.parallelism=64
                  junit.jupiter.execution.parallel.config.fixed.max-pool-size=64
                </configurationParameters>
              </properties>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The demo's class path. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
              <excludeArtifactIds>sandsweep</excludeArtifactIds>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
