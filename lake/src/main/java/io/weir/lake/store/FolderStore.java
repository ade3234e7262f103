package io.weir.lake.store;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A store in a folder of a file system that has hard links. Opening and reading it writes nothing. */
public final class FolderStore implements Store {
    /** Whole objects are written here first, so that no reader meets half of one. */
    private static final String SCRATCH = "_weir/scratch";

    private static final int JOINED_BYTES = 32 << 10;

    private final Path root;
    private final String scratchPrefix = UUID.randomUUID() + "-";
    private final AtomicLong scratchFiles = new AtomicLong();

    private volatile boolean written;

    public FolderStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public URI uri() {
        return root.toUri();
    }

    @Override
    public Optional<byte[]> read(String path) throws IOException {
        try (FileChannel file = FileChannel.open(resolve(path), READ)) {
            return Optional.of(read(file, path, 0, Math.toIntExact(file.size())));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }

    @Override
    public byte[] read(String path, long position, int length) throws IOException {
        try (FileChannel file = FileChannel.open(resolve(path), READ)) {
            return read(file, path, position, length);
        }
    }

    private static byte[] read(FileChannel file, String path, long position, int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            ByteBuffer part = ByteBuffer.wrap(bytes, done, Math.min(LocalFiles.TRANSFER_BYTES, length - done));
            int count = file.read(part, position + done);
            if (count < 0) {
                throw new EOFException(path + " ends before byte " + (position + length));
            }
            done += count;
        }
        return bytes;
    }

    @Override
    public OptionalLong size(String path) throws IOException {
        try {
            return OptionalLong.of(Files.size(resolve(path)));
        } catch (NoSuchFileException absent) {
            return OptionalLong.empty();
        }
    }

    @Override
    public List<Entry> list(String folder) throws IOException {
        List<Entry> entries = new ArrayList<>();
        collect(folder, entries);
        entries.sort(Comparator.comparing(Entry::path));
        return entries;
    }

    private void collect(String folder, List<Entry> entries) throws IOException {
        for (Map.Entry<String, BasicFileAttributes> child : children(folder).entrySet()) {
            String path = folder + "/" + child.getKey();
            if (child.getValue().isDirectory()) {
                collect(path, entries);
            } else {
                entries.add(new Entry(path, child.getValue().size()));
            }
        }
    }

    @Override
    public List<String> folders(String folder) throws IOException {
        return children(folder).entrySet().stream()
                .filter(child -> child.getValue().isDirectory())
                .map(Map.Entry::getKey)
                .toList();
    }

    private Map<String, BasicFileAttributes> children(String folder) throws IOException {
        Map<String, BasicFileAttributes> children = new TreeMap<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(resolve(folder))) {
            for (Path child : stream) {
                try {
                    children.put(
                            child.getFileName().toString(), Files.readAttributes(child, BasicFileAttributes.class));
                } catch (NoSuchFileException deleted) {
                    // It went while the folder was being read.
                }
            }
        } catch (NoSuchFileException absent) {
            // As in a bucket, a folder that does not exist is an empty one.
        }
        return children;
    }

    @Override
    public boolean create(String path, byte[] bytes) throws IOException {
        return create(path, ByteParts.of(bytes));
    }

    @Override
    public boolean create(String path, ByteParts parts) throws IOException {
        Path target = resolve(path);
        Path scratch = writeScratch(parts);
        boolean ours = true;
        try {
            Files.createLink(withParents(target), scratch);
        } catch (FileAlreadyExistsException taken) {
            ours = parts.areStoredAt(this, path);
        } finally {
            Files.deleteIfExists(scratch);
        }
        // Also when it was taken: the caller will act on an object whose writer may have died before this step.
        syncParent(target);
        return ours;
    }

    @Override
    public void prepareForJob() throws IOException {
        // Left by killed processes. A live one whose file goes gets an error, and tries again.
        deleteAll(list(SCRATCH).stream()
                .filter(file -> !file.name().startsWith(scratchPrefix))
                .map(Entry::path)
                .toList());
        Store.super.prepareForJob();
    }

    @Override
    public void put(String path, byte[] bytes) throws IOException {
        Path target = withParents(resolve(path));
        Files.move(writeScratch(ByteParts.of(bytes)), target, StandardCopyOption.ATOMIC_MOVE);
        syncParent(target);
    }

    private Path writeScratch(ByteParts parts) throws IOException {
        Path scratch = withParents(resolve(SCRATCH + "/" + scratchPrefix + scratchFiles.incrementAndGet()));
        try (FileChannel file = FileChannel.open(scratch, CREATE_NEW, WRITE)) {
            writeDurably(file, parts);
        } catch (IOException e) {
            Files.deleteIfExists(scratch);
            throw e;
        }
        return scratch;
    }

    @Override
    public Upload upload(String path) throws IOException {
        Path target = withParents(resolve(path));
        Files.createFile(target);
        // The file is open only during a write, so a view with thousands of folders holds no descriptors.
        return new Upload() {
            private boolean finished;

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                try (FileChannel file = FileChannel.open(target, APPEND)) {
                    LocalFiles.append(file, ByteBuffer.wrap(bytes, offset, length));
                }
            }

            @Override
            public CompletableFuture<?> finish() throws IOException {
                sync(path);
                finished = true;
                return CompletableFuture.completedFuture(null);
            }

            @Override
            public void close() throws IOException {
                if (!finished) {
                    Files.deleteIfExists(target);
                }
            }
        };
    }

    @Override
    public void move(String from, String to) throws IOException {
        moveAll(Map.of(from, to));
    }

    @Override
    public void moveAll(Map<String, String> moves) throws IOException {
        Set<Path> folders = new HashSet<>();
        for (Map.Entry<String, String> move : moves.entrySet()) {
            Path target = withParents(resolve(move.getValue()));
            try {
                Files.move(resolve(move.getKey()), target, StandardCopyOption.ATOMIC_MOVE);
            } catch (NoSuchFileException gone) {
                if (!Files.exists(target)) {
                    throw gone;
                }
            }
            folders.add(requireNonNull(target.getParent()));
        }
        for (Path folder : folders) {
            force(folder);
        }
    }

    @Override
    public void delete(String path) throws IOException {
        Files.deleteIfExists(resolve(path));
    }

    @Override
    public boolean canAppend() {
        return true;
    }

    @Override
    public Appender appender(String path) throws IOException {
        FileChannel file = FileChannel.open(resolve(path), APPEND);
        return new Appender() {
            @Override
            public void append(byte[] bytes) throws IOException {
                append(ByteParts.of(bytes));
            }

            @Override
            public void append(ByteParts parts) throws IOException {
                writeDurably(file, parts);
            }

            @Override
            public void close() throws IOException {
                file.close();
            }
        };
    }

    @Override
    public void sync(String path) throws IOException {
        Path target = resolve(path);
        force(target);
        syncParent(target);
    }

    private static void writeDurably(FileChannel file, ByteParts parts) throws IOException {
        // Small slices are joined, as a system call for each would cost more than the copy.
        ByteBuffer small = ByteBuffer.allocate((int) Math.min(JOINED_BYTES, parts.length()));
        for (ByteBuffer slice : parts.slices()) {
            if (slice.remaining() > small.remaining()) {
                LocalFiles.append(file, small.flip());
                small.clear();
            }
            if (slice.remaining() > small.remaining()) {
                LocalFiles.append(file, slice);
            } else {
                small.put(slice.duplicate());
            }
        }
        LocalFiles.append(file, small.flip());
        file.force(false);
    }

    /**
     * Makes the folders above a file, each durably: a synced file in a folder that a power cut undoes is lost. The lake's own
     * folder is made only once, or a write that is under way as it vanishes would put an empty one in its place.
     */
    private Path withParents(Path file) throws IOException {
        Path parent = requireNonNull(file.getParent());
        if (!Files.isDirectory(parent)) {
            if (written && parent.equals(root)) {
                throw new IOException("the lake " + root + " has vanished or been replaced");
            }
            try {
                Files.createDirectory(withParents(parent));
            } catch (FileAlreadyExistsException e) {
                if (!Files.isDirectory(parent)) {
                    throw e;
                }
            }
            syncParent(parent);
        }
        if (parent.startsWith(root)) {
            written = true;
        }
        return file;
    }

    private static void syncParent(Path file) throws IOException {
        force(requireNonNull(file.getParent()));
    }

    private static void force(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }

    private Path resolve(String path) {
        Path resolved = root.resolve(path).normalize();
        if (!resolved.startsWith(root)) {
            throw new IllegalArgumentException("the path " + path + " leaves the lake");
        }
        return resolved;
    }
}
