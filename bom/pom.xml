<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of other libraries it would force on its users. -->
  <groupId>dev.millrace</groupId>
  <artifactId>millrace-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <description>Keeps Millrace's modules at one version.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-cluster</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-accelerator</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-s3</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-text</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-forests</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-xla</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-serving</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.millrace</groupId>
        <artifactId>millrace-protobuf</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>
</project>
