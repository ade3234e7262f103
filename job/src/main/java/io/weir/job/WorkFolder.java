package io.weir.job;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A temporary folder for an embedded Flink. Nothing in it outlives the process, so a killed one's is deleted too. */
public record WorkFolder(Path path) implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkFolder.class);
    private static final String PREFIX = "weir-flink-";
    private static final String LOCK = "lock";

    /** Open for as long as the process lives: a lock says that its folder is in use, also from another container. */
    private static final Map<Path, FileChannel> LOCKS = new ConcurrentHashMap<>();

    public static synchronized WorkFolder create() throws IOException {
        Path folder = Files.createTempDirectory(PREFIX);
        deleteAbandoned(folder);
        Path unlocked = folder.resolve(LOCK + ".new");
        FileChannel lock = FileChannel.open(unlocked, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        LOCKS.put(folder, lock);
        lock.lock();
        Files.move(unlocked, folder.resolve(LOCK));
        return new WorkFolder(folder);
    }

    private static void deleteAbandoned(Path own) throws IOException {
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(requireNonNull(own.getParent()), PREFIX + "*")) {
            for (Path folder : folders) {
                if (!LOCKS.containsKey(folder) && Files.exists(folder.resolve(LOCK))) {
                    try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.WRITE)) {
                        if (Files.getOwner(folder).equals(Files.getOwner(own)) && lock.tryLock() != null) {
                            FileUtils.deleteDirectory(folder.toFile());
                        }
                    } catch (IOException e) {
                        LOG.debug("Leaving {}", folder, e);
                    }
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (FileChannel unused = requireNonNull(LOCKS.remove(path))) {
            FileUtils.deleteDirectory(path.toFile());
        } catch (IOException e) {
            LOG.debug("Flink is still at work in {}", path, e);
        }
    }
}
