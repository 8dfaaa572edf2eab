<?xml version="1.0" encoding="UTF-8"?>
<!-- The runtime of the release of Truffle that the property `truffle` names. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>calix</groupId>
  <artifactId>other-truffle-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.graalvm.truffle</groupId><artifactId>truffle-runtime</artifactId><version>${truffle}</version></dependency>
  </dependencies>
</project>
