package io.weir.tests.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "weir.release", matches = ".+", disabledReason = "-Dquick makes no archive")
class ReleaseIT {
    @TempDir
    static Path folder;

    private static Path release;

    @BeforeAll
    static void unpack() throws Exception {
        Path unpacked = Files.createDirectory(folder.resolve("my tools"));
        run(unpacked, "tar", "-xzf", System.getProperty("weir.release"), "--strip-components=1");
        release = Files.move(unpacked, folder.resolve("moved tools"));
    }

    @Test
    void theArchiveRunsTheDemoWhereverItIsUnpacked() throws Exception {
        String demo = run(folder, release.resolve("bin/weir").toString(), "demo");

        assertThat(demo).contains("1001 stored").doesNotContain("weir: building");
        assertThat(demo)
                .as("a row of the query's answer")
                .containsPattern("(?m)^\\W*[A-Z]{2}\\W+\\d+\\W+\\d+\\.\\d\\d");
    }

    @Test
    void itHoldsWhatAFlinkClusterNeeds() throws IOException {
        assertThat(classes(release.resolve("weir-job.jar"))).contains("io/weir/job/ClusterJob.class");
        assertThat(classes(release.resolve("weir-flink-sql.jar"))).contains("io/weir/sql/flink/WeirCatalog.class");
        assertThat(classes(release.resolve("plugins/s3-fs-hadoop/flink-s3-fs-hadoop.jar")))
                .contains("org/apache/flink/fs/s3hadoop/S3FileSystemFactory.class");
    }

    /** The job's jar and the archive are described apart, so a library could end up in both or in neither. */
    @Test
    void eachLibraryOfTheCheckoutIsOnTheClassPathOnce() throws IOException {
        Set<String> inJob = classes(release.resolve("weir-job.jar"));
        Set<String> all = new HashSet<>(inJob);
        try (Stream<Path> jars = Files.list(release.resolve("lib/weir"))) {
            for (Path jar : jars.toList()) {
                Set<String> classes = classes(jar);
                assertThat(classes.isEmpty() || !inJob.containsAll(classes))
                        .as("%s adds to weir-job.jar", jar)
                        .isTrue();
                all.addAll(classes);
            }
        }
        for (String jar :
                Files.readString(Cli.ROOT.resolve("cli/target/classpath")).split(":")) {
            Set<String> classes = classes(Path.of(jar));
            assertThat(classes.isEmpty() || classes.stream().anyMatch(all::contains))
                    .as("%s is in the archive", jar)
                    .isTrue();
        }
    }

    private static Set<String> classes(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .map(ZipEntry::getName)
                    .filter(name -> name.endsWith(".class") && !name.endsWith("module-info.class"))
                    .collect(Collectors.toSet());
        }
    }

    private static String run(Path directory, String... command) throws Exception {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
        builder.environment().put("WEIR_LOG_DIR", folder.resolve("logs").toString());
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
