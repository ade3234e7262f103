package io.weir.tests.support;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/**
 * The classes that Weir's processes load, parsed and verified once for all of them. The tests start dozens, and each
 * would spend about half of its start on that.
 */
final class ClassArchive {
    private static final Path FOLDER = Cli.ROOT.resolve("tests/target/class-archive");

    private ClassArchive() {}

    /** The JVM's options for using it. While another fork is making it there are none, so nobody waits. */
    static synchronized String options() throws IOException {
        Path archive = Files.createDirectories(FOLDER).resolve(stampOfTheBuild() + ".jsa");
        try (FileChannel file =
                        FileChannel.open(FOLDER.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock lock = Files.exists(archive) ? null : file.tryLock()) {
            if (lock != null && !Files.exists(archive)) {
                make(archive);
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
        return Files.exists(archive) ? "-XX:SharedArchiveFile=" + archive : "";
    }

    /** An archive fits only the very jars that it was made from. */
    private static String stampOfTheBuild() throws IOException {
        try (Stream<Path> files = Files.walk(Cli.ROOT, 3)) {
            return Long.toString(files.filter(file ->
                            file.toString().endsWith(".jar") && file.getParent().endsWith("target"))
                    .mapToLong(file -> file.toFile().lastModified())
                    .max()
                    .orElseThrow());
        }
    }

    /** The demo runs a job, both clients and a query. */
    private static void make(Path archive) throws IOException, InterruptedException {
        try (Stream<Path> files = Files.list(FOLDER)) {
            for (Path old :
                    files.filter(file -> file.toString().endsWith(".jsa")).toList()) {
                Files.delete(old);
            }
        }
        Path unfinished = FOLDER.resolve("unfinished.jsa");
        Cli.run(Cli.launcher(
                        FOLDER, "-XX:ArchiveClassesAtExit=" + unfinished + " -Xlog:cds*=off:stderr", List.of("demo")))
                .success();
        Files.move(unfinished, archive);
    }
}
