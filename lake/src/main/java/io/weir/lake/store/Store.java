package io.weir.lake.store;

import io.weir.lake.error.FatalLakeException;
import io.weir.lake.layout.Layout;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/**
 * Named objects, with the few guarantees that both a folder and S3 can give. Paths are relative and use {@code /}.
 *
 * <p>A write that returns is durable, and every later read or listing sees it. A write that throws may still have
 * happened, or happen later. Implementations are safe for many threads.
 */
public interface Store extends RangeReader, Closeable {
    /** The root as other engines name it, such as {@code file:/data/lake} or {@code s3://bucket/prefix}. */
    URI uri();

    /** The whole object, or nothing if there is none. */
    Optional<byte[]> read(String path) throws IOException;

    /**
     * Several whole objects, fetched together where that is quicker.
     *
     * @throws NoSuchFileException if one is missing
     */
    default List<byte[]> readAll(List<String> paths) throws IOException {
        List<byte[]> objects = new ArrayList<>();
        for (String path : paths) {
            objects.add(read(path).orElseThrow(() -> new NoSuchFileException(path)));
        }
        return objects;
    }

    /** As {@link #readAll}, for parts of objects. */
    default List<byte[]> readRanges(List<Range> ranges) throws IOException {
        List<byte[]> parts = new ArrayList<>();
        for (Range range : ranges) {
            parts.add(read(range.path(), range.position(), range.length()));
        }
        return parts;
    }

    /** The object's size in bytes, or nothing if there is none. */
    OptionalLong size(String path) throws IOException;

    default boolean exists(String path) throws IOException {
        return size(path).isPresent();
    }

    /** Every object at any depth below a folder, sorted by path. */
    List<Entry> list(String folder) throws IOException;

    /** As {@link #list}, for the paths that sort after this one. A bucket then need not pass over what was deleted. */
    default List<Entry> listAfter(String folder, String path) throws IOException {
        return list(folder).stream()
                .filter(entry -> entry.path().compareTo(path) > 0)
                .toList();
    }

    /** The names of the folders directly inside one, sorted. A folder that was emptied may or may not be named. */
    List<String> folders(String folder) throws IOException;

    /**
     * Writes an object, whole, only if there is none. This is what fences.
     *
     * @return whether the object now holds these bytes, so a retry that meets its own first attempt succeeds
     */
    boolean create(String path, byte[] bytes) throws IOException;

    /** The same for an object in parts, which a real store writes without joining them. */
    default boolean create(String path, ByteParts parts) throws IOException {
        return create(path, parts.joined());
    }

    /** Called as a job starts. Throws {@link FatalLakeException} if {@link #create} would replace an object. */
    default void prepareForJob() throws IOException {
        String probe = Layout.PRIVATE + "/probe";
        if (create(probe, new byte[] {'1'}) && create(probe, new byte[] {'2'})) {
            throw new FatalLakeException("the store at " + uri() + " ignores create-only writes (If-None-Match: *),"
                    + " as Google Cloud Storage does, so it could not keep two writers apart; Weir will not use it");
        }
    }

    /** Names an object that never changes, and by which a {@link GuardedStore} knows the lake from now on. */
    default void pin(String path, byte[] bytes) {}

    /** Fails if the pinned object has gone or changed. */
    default void checkPinned() throws IOException {}

    /** Writes an object, whole, in place of any other. */
    void put(String path, byte[] bytes) throws IOException;

    /** Starts an object of any size, at a path that nothing else writes or reads until it is finished. */
    Upload upload(String path) throws IOException;

    /** Makes an object appear, whole, at another path. Succeeds if that has already been done. */
    void move(String from, String to) throws IOException;

    /** Moves each key to its value, in any order. */
    default void moveAll(Map<String, String> moves) throws IOException {
        for (Map.Entry<String, String> move : moves.entrySet()) {
            move(move.getKey(), move.getValue());
        }
    }

    /** Succeeds if there is no such object. */
    void delete(String path) throws IOException;

    default void deleteAll(List<String> paths) throws IOException {
        for (String path : paths) {
            delete(path);
        }
    }

    /** Deletes every object below a folder. */
    default void deleteFolder(String folder) throws IOException {
        deleteAll(list(folder).stream().map(Entry::path).toList());
    }

    /** Whether {@link #appender} works. */
    default boolean canAppend() {
        return false;
    }

    /** Opens an existing object for adding to its end. */
    default Appender appender(String path) throws IOException {
        throw new UnsupportedOperationException("this store cannot append");
    }

    /** Makes durable whatever can be read of an object, for when its appender may have died halfway. */
    default void sync(String path) throws IOException {}

    @Override
    default void close() throws IOException {}

    /** An object in a listing. */
    record Entry(String path, long bytes) {
        public String name() {
            return path.substring(path.lastIndexOf('/') + 1);
        }
    }

    /** A part of an object. */
    record Range(String path, long position, int length) {}

    /** An object being written. Closing it unfinished discards it. */
    interface Upload extends Closeable {
        void write(byte[] bytes, int offset, int length) throws IOException;

        /** Completes when the object is durable, so that many can be on their way at once. */
        CompletableFuture<?> finish() throws IOException;
    }

    /** Adds to one object. After a failure any part of the bytes may be there, and it must not be used again. */
    interface Appender extends Closeable {
        /** Returns once the bytes are durable. */
        void append(byte[] bytes) throws IOException;

        default void append(ByteParts parts) throws IOException {
            append(parts.joined());
        }
    }
}
