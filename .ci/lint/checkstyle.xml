<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
  <property name="localeLanguage" value="en"/>
  <module name="FileLength">
    <property name="max" value="500"/>
  </module>
  <!-- Each source package has a package-info.java, which marks it @NullMarked. -->
  <module name="JavadocPackage"/>
  <module name="SuppressionSingleFilter">
    <property name="checks" value="JavadocPackage|ImportControl"/>
    <property name="files" value="[/\\]src[/\\]test[/\\]"/>
  </module>
  <!-- The one class outside io.weir, which stands in for one of Iceberg's. -->
  <module name="SuppressionSingleFilter">
    <property name="checks" value="ImportControl"/>
    <property name="files" value="[/\\]org[/\\]apache[/\\]iceberg[/\\]"/>
  </module>
  <module name="TreeWalker">
    <module name="ImportControl">
      <property name="file" value="${config}/modules.xml"/>
    </module>
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="NeedBraces"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="ModifierOrder"/>
    <module name="MultipleVariableDeclarations"/>
    <module name="OneTopLevelClass"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="StringLiteralEquality"/>
    <module name="UpperEll"/>
    <module name="ConstantName"/>
    <module name="MemberName"/>
    <module name="MethodName"/>
    <module name="MethodLength">
      <property name="max" value="90"/>
    </module>
    <module name="TypeName">
      <property name="format" value="^(?!.*(Utils?|Manager|Helper)$)[A-Z][a-zA-Z0-9]*$"/>
    </module>
  </module>
</module>
