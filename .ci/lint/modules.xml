<?xml version="1.0"?>
<!DOCTYPE import-control PUBLIC "-//Checkstyle//DTD ImportControl Configuration 1.4//EN" "https://checkstyle.org/dtds/import_control_1_4.dtd">
<!-- Which module may use which. A package's own rules are tried first, then the ones at the top. -->
<import-control pkg="io.weir">
  <disallow pkg="io.weir"/>
  <disallow pkg="org.apache.flink"/>
  <allow pkg=".*" regex="true"/>

  <subpackage name="api">
    <allow pkg="io.weir.api"/>
  </subpackage>
  <subpackage name="lake">
    <allow pkg="io.weir.lake"/>
  </subpackage>
  <subpackage name="views">
    <allow pkg="io\.weir\.(views|lake)" regex="true"/>
  </subpackage>
  <subpackage name="connector">
    <allow pkg="io\.weir\.(connector|lake)" regex="true"/>
    <allow pkg="org.apache.flink"/>
  </subpackage>
  <subpackage name="sources">
    <allow pkg="io\.weir\.(sources|api|lake|views|connector)" regex="true"/>
    <allow pkg="org.apache.flink"/>
  </subpackage>
  <subpackage name="sinks">
    <allow pkg="io\.weir\.(sinks|api|lake|views|connector)" regex="true"/>
    <allow pkg="org.apache.flink"/>
  </subpackage>
  <subpackage name="upkeep">
    <allow pkg="io\.weir\.(upkeep|lake|views)" regex="true"/>
  </subpackage>
  <subpackage name="sql">
    <allow pkg="io\.weir\.(sql|lake|views)" regex="true"/>
    <allow pkg="org.apache.flink"/>
  </subpackage>
  <subpackage name="server">
    <disallow pkg="io\.weir\.(job|cli)" regex="true"/>
    <allow pkg="io.weir"/>
  </subpackage>
  <subpackage name="cli">
    <allow pkg="io.weir"/>
  </subpackage>
  <subpackage name="bench">
    <allow pkg="io.weir"/>
    <allow pkg="org.apache.flink.table"/>
  </subpackage>
  <subpackage name="job">
    <allow pkg="io.weir"/>
    <allow pkg="org.apache.flink"/>
  </subpackage>
</import-control>
