package io.weir.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.LoggerFactory;

/**
 * Keeps HotSpot's optimising compiler off code that runs once for a batch or a commit. The quick compiler is good
 * enough there. On a small machine, optimising that code would keep the loops over messages waiting for minutes. The
 * compiler's thresholds keep their defaults, since both higher and lower ones cost more.
 */
final class CompilerHints {
    private CompilerHints() {}

    /** Returns whether the JVM took them. */
    static boolean give() {
        try (InputStream hints = requireNonNull(CompilerHints.class.getResourceAsStream("compiler-hints.json"))) {
            Path file = Files.createTempFile("weir-", ".json");
            try {
                Files.write(file, hints.readAllBytes());
                Object answer = ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "compilerDirectivesAdd",
                                new Object[] {new String[] {"\"" + file + "\""}},
                                new String[] {String[].class.getName()});
                return answer.toString().contains("directives added");
            } finally {
                Files.delete(file);
            }
        } catch (IOException | JMException | RuntimeException e) {
            LoggerFactory.getLogger(CompilerHints.class).info("This JVM takes no hints for its compiler", e);
            return false;
        }
    }
}
