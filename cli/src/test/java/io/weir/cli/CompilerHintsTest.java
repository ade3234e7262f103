package io.weir.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import javax.management.ObjectName;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class CompilerHintsTest {
    /** Each is a class and a method, as in {@code io/weir/views/parquet/Parquet*.*}. */
    private static List<String> hints;

    private static final Set<String> CLASSES = new TreeSet<>();

    @BeforeAll
    static void read() throws IOException {
        hints = new ObjectMapper()
                .readerForListOf(String.class)
                .readValue(new ObjectMapper()
                        .readTree(CompilerHints.class.getResourceAsStream("compiler-hints.json"))
                        .at("/0/match"));
        addClasses(FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base"));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (Files.isDirectory(Path.of(entry))) {
                addClasses(Path.of(entry));
            } else if (Files.exists(Path.of(entry))) {
                try (ZipFile jar = new ZipFile(entry)) {
                    jar.stream().forEach(file -> addClass(file.getName()));
                }
            }
        }
    }

    private static void addClasses(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            files.forEach(file -> addClass(root.relativize(file).toString()));
        }
    }

    private static void addClass(String file) {
        if (file.endsWith(".class")) {
            CLASSES.add(file.substring(0, file.length() - ".class".length()));
        }
    }

    private static List<String> classesOf(String hint) {
        String name = hint.substring(0, hint.indexOf('.'));
        String start = name.replace("*", "");
        return CLASSES.stream()
                .filter(name.endsWith("*") ? type -> type.startsWith(start) : name::equals)
                .toList();
    }

    @Test
    void hotSpotTakesEach() throws Exception {
        assertThat(CompilerHints.give()).isTrue();

        Object inForce = ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "compilerDirectivesPrint",
                        null,
                        null);
        assertThat(inForce.toString())
                .contains(hints)
                .containsPattern("c2 directives:\\s+inline: -\\s+Enable:true Exclude:true");
    }

    @Test
    void eachNamesAClassAndAMethodThatExist() {
        assertThat(hints).isNotEmpty().allSatisfy(hint -> {
            assertThat(classesOf(hint)).as(hint).isNotEmpty();
            String method = hint.substring(hint.indexOf('.') + 1);
            if (!Set.of("*", "<init>").contains(method)) {
                assertThat(Class.forName(classesOf(hint).get(0).replace('/', '.'))
                                .getDeclaredMethods())
                        .extracting(Method::getName)
                        .contains(method);
            }
        });
    }

    @Test
    void noneCoversALoopOverMessages() {
        List<String> hot = Stream.of(
                        "sources/publish/PublishBatchBuilder",
                        "sources/publish/RawPublishRequest",
                        "lake/message/Frames",
                        "lake/segment/SegmentWriter",
                        "views/json/JsonIndex",
                        "views/json/JsonScanner",
                        "views/extract/ViewRows",
                        "views/parquet/ColumnEncoder",
                        "views/parquet/RawRows")
                .map(name -> "io/weir/" + name)
                .toList();

        assertThat(CLASSES.containsAll(hot)).as("%s exist", hot).isTrue();
        assertThat(hints.stream().flatMap(hint -> classesOf(hint).stream()).filter(hot::contains))
                .isEmpty();
    }
}
