package io.weir.lake.store;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;

/** A store in a map, which behaves as a bucket does, or as a folder does if it can append. */
public class MemoryStore implements Store {
    protected final NavigableMap<String, byte[]> objects = new ConcurrentSkipListMap<>();
    private final Map<String, Integer> syncedLengths = new HashMap<>();
    private final boolean canAppend;

    public MemoryStore(boolean canAppend) {
        this.canAppend = canAppend;
    }

    /** Called after an object has appeared or been replaced. */
    protected void written(String path, byte[] before) {}

    @Override
    public URI uri() {
        return URI.create("memory:/");
    }

    @Override
    public Optional<byte[]> read(String path) {
        return Optional.ofNullable(objects.get(path));
    }

    @Override
    public byte[] read(String path, long position, int length) throws IOException {
        byte[] bytes = read(path).orElseThrow(() -> new NoSuchFileException(path));
        if (position + length > bytes.length) {
            throw new EOFException(path);
        }
        return Arrays.copyOfRange(bytes, (int) position, (int) position + length);
    }

    @Override
    public OptionalLong size(String path) {
        return read(path).map(bytes -> OptionalLong.of(bytes.length)).orElse(OptionalLong.empty());
    }

    @Override
    public List<Entry> list(String folder) {
        return objects.subMap(folder + "/", folder + "0").entrySet().stream()
                .map(object -> new Entry(object.getKey(), object.getValue().length))
                .toList();
    }

    @Override
    public List<String> folders(String folder) {
        SortedSet<String> names = new TreeSet<>();
        for (String path : objects.subMap(folder + "/", folder + "0").keySet()) {
            int end = path.indexOf('/', folder.length() + 1);
            if (end > 0) {
                names.add(path.substring(folder.length() + 1, end));
            }
        }
        return List.copyOf(names);
    }

    @Override
    public synchronized boolean create(String path, byte[] bytes) {
        if (!objects.containsKey(path)) {
            put(path, bytes);
        }
        return Arrays.equals(objects.get(path), bytes);
    }

    @Override
    public synchronized void put(String path, byte[] bytes) {
        written(path, objects.put(path, bytes));
    }

    /** Changes an object behind everyone's back. */
    public synchronized void overwrite(String path, byte[] bytes) {
        objects.put(path, bytes);
    }

    public synchronized void empty() {
        objects.clear();
        syncedLengths.clear();
    }

    @Override
    public Upload upload(String path) {
        return bufferedUpload(this, path);
    }

    public static Upload bufferedUpload(Store store, String path) {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        return new Upload() {
            @Override
            public void write(byte[] bytes, int offset, int length) {
                buffer.write(bytes, offset, length);
            }

            @Override
            public CompletableFuture<?> finish() throws IOException {
                store.put(path, buffer.toByteArray());
                return CompletableFuture.completedFuture(null);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public synchronized void move(String from, String to) throws IOException {
        byte[] bytes = objects.remove(from);
        if (bytes != null) {
            put(to, bytes);
        } else if (!objects.containsKey(to)) {
            throw new NoSuchFileException(from);
        }
    }

    @Override
    public synchronized void delete(String path) {
        objects.remove(path);
        syncedLengths.remove(path);
    }

    @Override
    public boolean canAppend() {
        return canAppend;
    }

    @Override
    public Appender appender(String path) {
        return new Appender() {
            @Override
            public void append(byte[] bytes) {
                appendUnsynced(path, bytes);
                sync(path);
            }

            @Override
            public void close() {}
        };
    }

    /** Readers see these bytes, but a power cut takes them. A deleted file swallows them, as an open one does. */
    public synchronized void appendUnsynced(String path, byte[] bytes) {
        objects.computeIfPresent(path, (key, old) -> {
            syncedLengths.putIfAbsent(path, old.length);
            return ByteBuffer.allocate(old.length + bytes.length)
                    .put(old)
                    .put(bytes)
                    .array();
        });
    }

    @Override
    public synchronized void sync(String path) {
        syncedLengths.remove(path);
    }

    public synchronized void cutPower() {
        syncedLengths.forEach((path, length) -> objects.put(path, Arrays.copyOf(objects.get(path), length)));
        syncedLengths.clear();
    }
}
