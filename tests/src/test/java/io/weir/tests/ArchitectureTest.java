package io.weir.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The rules that span files. Checkstyle has those of which module may use which. */
class ArchitectureTest {
    private static final JavaClasses WEIR = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes") && !location.contains("-tests.jar"))
            .importPackages("io.weir");

    @Test
    void noPackageDependsOnItselfThroughOthers() {
        SlicesRuleDefinition.slices()
                .matching("io.weir.(**)")
                .should()
                .beFreeOfCycles()
                .check(WEIR);
    }

    @Test
    void noNameMeansTwoClasses() {
        // Generated classes take their names from the protocols.
        Map<String, List<String>> byName = WEIR.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .filter(type -> !type.getPackageName().matches("io\\.weir\\.api\\.(v1|relay|seaweed)"))
                .collect(Collectors.groupingBy(
                        JavaClass::getSimpleName, Collectors.mapping(JavaClass::getName, Collectors.toList())));

        assertThat(byName).containsKeys("Lake", "WeirClient", "Weir");
        assertThat(byName.values()).filteredOn(names -> names.size() > 1).isEmpty();
    }
}
