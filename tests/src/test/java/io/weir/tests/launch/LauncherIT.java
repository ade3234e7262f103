package io.weir.tests.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Cli;
import io.weir.tests.support.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code bin/weir} as people do. */
class LauncherIT {
    private static final Path LAUNCHER = Path.of(System.getProperty("weir.root"), "bin/weir");

    @TempDir
    Path folder;

    @Test
    void itWorksThroughLinksAndSpeaksUtf8InTheCLocale() throws Exception {
        Path links = Files.createDirectory(folder.resolve("my tools"));
        Files.createSymbolicLink(links.resolve("absolute"), LAUNCHER);
        Files.createSymbolicLink(links.resolve("weir"), Path.of("absolute"));
        String script = "name=$(printf 'Z\\303\\274rich a'); touch \"$name\"; 'my tools/weir' cat \"$name\"";

        Cli outcome = shell(script, Map.of("LC_ALL", "C", "WEIR_NO_BUILD", "1", "WEIR_LOG_DIR", folder + "/logs"));

        assertThat(outcome.err()).contains("Zürich a: is not a Weir segment").hasLineCount(1);
        assertThat(outcome.exitCode()).isEqualTo(1);
        assertThat(folder.resolve("logs")).doesNotExist();
    }

    /** A real build takes minutes, so scripts stand in for Maven and Java, and say how they were called. */
    @Test
    void itBuildsOnceAndAgainOnlyWhenASourceIsNewer() throws Exception {
        Path checkout = folder.toRealPath().resolve("a checkout");
        script(checkout.resolve("bin/weir"), Files.readString(LAUNCHER));
        Path source = script(checkout.resolve("job/src/main/A.java"), "");
        script(checkout.resolve("pom.xml"), "");
        script(checkout.resolve("job/pom.xml"), "");
        script(folder.resolve("jdk/bin/java"), "#!/bin/sh\necho \"$*\"; cat\n");
        script(folder.resolve("path/mvn"), """
                #!/bin/sh
                cat > /dev/null; echo compiling; [ -z "$BROKEN" ] || exit 1
                mkdir -p cli/target; touch cli/target/weir-cli.jar
                echo "$PWD/api/target/a.jar" > cli/target/classpath
                """);
        Map<String, String> environment = Map.of(
                "PATH",
                folder + "/path:" + System.getenv("PATH"),
                "JAVA_HOME",
                folder + "/jdk",
                "WEIR_NO_BUILD",
                "",
                "WEIR_JAVA_OPTS",
                "-Xmx1g -XX:+UseG1GC");
        String call = "'a checkout/bin/weir' publish t";

        Cli first = shell("echo piped | " + call, environment);
        assertThat(first.err()).contains("compiling");
        assertThat(first.out())
                .contains("-Xmx1g -XX:+UseG1GC -cp " + checkout + "/cli/target/weir-cli.jar:")
                .doesNotContain("Serial")
                .endsWith("Weir publish t\npiped\n");
        assertThat(shell(call, environment).err()).isEmpty();

        Files.setLastModifiedTime(source, FileTime.from(Instant.now().plusSeconds(60)));
        assertThat(shell("WEIR_NO_BUILD=1 " + call, environment).err()).isEmpty();
        Cli broken = shell("BROKEN=1 " + call, environment);
        assertThat(broken.err()).endsWith("compiling\nweir: the build failed\n");
        assertThat(broken).isEqualTo(new Cli(1, "", broken.err()));
    }

    /** A real archive takes half a minute to make, and the benchmark has one. */
    @Test
    void itSavesLoadedClassesOnceForEachBuild() throws Exception {
        script(folder.resolve("a release/bin/weir"), Files.readString(LAUNCHER));
        script(folder.resolve("a release/lib/weir/cli.jar"), "");
        Path jar = script(folder.resolve("a release/weir-job.jar"), "");
        script(folder.resolve("jdk/bin/java"), """
#!/bin/sh
for option; do case $option in
  -XX:DumpLoadedClassList=*) printf '%s\\nhalf a line' "$LOADS" > "${option#*=}";;
  -XX:SharedArchiveFile=*) [ "$1" != -Xshare:dump ] || touch "${option#*=}";;
esac; done
echo "$*"
""");
        Path cache = folder.resolve("the cache");
        Map<String, String> environment =
                Map.of("JAVA_HOME", folder + "/jdk", "WEIR_CACHE_DIR", cache.toString(), "WEIR_JAVA_OPTS", "");
        String call = "'a release/bin/weir' sql";
        for (String loads : List.of("Help", "org/apache/flink/runtime/taskmanager/Task")) {
            assertThat(shell("LOADS=" + loads + " " + call, environment).out()).contains("DumpLoadedClassList");
            Wait.until(
                    "the list is gone",
                    () -> Arrays.stream(cache.toFile().list()).noneMatch(name -> name.contains(".classes")));
        }

        assertThat(shell(call, environment).out())
                .contains("-XX:SharedArchiveFile=" + cache)
                .doesNotContain("DumpLoaded");
        assertThat(shell("WEIR_CACHE_DIR= " + call, environment).out()).doesNotContain("Archive", "DumpLoaded");
        Files.setLastModifiedTime(jar, FileTime.from(Instant.now().plusSeconds(5)));
        assertThat(shell(call, environment).out()).doesNotContain("SharedArchiveFile");
        Wait.until("the old archive is gone", () -> cache.toFile().list().length == 0);
    }

    private static Path script(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
        return file;
    }

    private Cli shell(String script, Map<String, String> environment) throws IOException, InterruptedException {
        Path err = folder.resolve("err");
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", script)
                .directory(folder.toFile())
                .redirectError(err.toFile());
        shell.environment().putAll(environment);
        Process process = shell.start();
        process.getOutputStream().close();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Cli(process.waitFor(), out, Files.readString(err));
    }
}
