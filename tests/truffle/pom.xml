<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that the tests of Truffle run on. `.ci/tools` copies them to target/tools/truffle. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>calix</groupId>
  <artifactId>truffle-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <truffle>25.0.4</truffle>
  </properties>
  <dependencies>
    <dependency><groupId>org.graalvm.truffle</groupId><artifactId>truffle-runtime</artifactId><version>${truffle}</version></dependency>
    <dependency><groupId>org.graalvm.truffle</groupId><artifactId>truffle-dsl-processor</artifactId><version>${truffle}</version></dependency>
    <dependency><groupId>org.graalvm.truffle</groupId><artifactId>truffle-sl</artifactId><version>${truffle}</version></dependency>
    <dependency><groupId>org.graalvm.js</groupId><artifactId>js-language</artifactId><version>${truffle}</version></dependency>
  </dependencies>
</project>
