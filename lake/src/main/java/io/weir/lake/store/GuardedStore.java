package io.weir.lake.store;

import io.weir.lake.error.LakeGoneException;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A store that refuses every call unless it still holds the object that identifies the lake. An emptied store looks like
 * a new one, in which a job would go on acknowledging messages that no later job could find.
 *
 * <p>A folder is asked before each call. A bucket costs a round trip, so its answer holds for a moment, and is renewed in
 * the background while calls keep coming.
 */
public final class GuardedStore implements Store {
    private static final long RENEW_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(750);
    private static final long VALID_NANOS = TimeUnit.MILLISECONDS.toNanos(1500);

    private final Store store;
    private final Executor background;
    private final LongSupplier nanoTime;
    private final AtomicBoolean renewing = new AtomicBoolean();
    private volatile @Nullable Identity identity;
    private volatile long validUntil;

    public GuardedStore(Store store) {
        this(store, Scheduler.threads("weir-guard"), System::nanoTime);
    }

    public GuardedStore(Store store, Executor background, LongSupplier nanoTime) {
        this.store = store;
        this.background = background;
        this.nanoTime = nanoTime;
        this.validUntil = nanoTime.getAsLong();
    }

    @Override
    public void pin(String path, byte[] bytes) {
        identity = new Identity(path, bytes);
    }

    @Override
    public void checkPinned() throws IOException {
        Identity pinned = identity;
        if (pinned == null) {
            return;
        }
        long left = validUntil - nanoTime.getAsLong();
        if (store.canAppend() || left <= 0) {
            look(pinned);
        } else if (left < VALID_NANOS - RENEW_AFTER_NANOS && !renewing.getAndSet(true)) {
            background.execute(() -> renew(pinned));
        }
    }

    private void look(Identity pinned) throws IOException {
        long asked = nanoTime.getAsLong();
        if (!Arrays.equals(pinned.bytes(), store.read(pinned.path()).orElse(null))) {
            validUntil = asked;
            throw new LakeGoneException(store.uri());
        }
        validUntil = asked + VALID_NANOS;
    }

    private void renew(Identity pinned) {
        try {
            look(pinned);
        } catch (IOException e) {
            // The answer runs out, and then a caller meets the failure itself.
        } finally {
            renewing.set(false);
        }
    }

    private Store checked() throws IOException {
        checkPinned();
        return store;
    }

    @Override
    public URI uri() {
        return store.uri();
    }

    @Override
    public boolean canAppend() {
        return store.canAppend();
    }

    @Override
    public Optional<byte[]> read(String path) throws IOException {
        return checked().read(path);
    }

    @Override
    public byte[] read(String path, long position, int length) throws IOException {
        return checked().read(path, position, length);
    }

    @Override
    public List<byte[]> readAll(List<String> paths) throws IOException {
        return checked().readAll(paths);
    }

    @Override
    public List<byte[]> readRanges(List<Range> ranges) throws IOException {
        return checked().readRanges(ranges);
    }

    @Override
    public OptionalLong size(String path) throws IOException {
        return checked().size(path);
    }

    @Override
    public List<Entry> list(String folder) throws IOException {
        return checked().list(folder);
    }

    @Override
    public List<Entry> listAfter(String folder, String path) throws IOException {
        return checked().listAfter(folder, path);
    }

    @Override
    public boolean create(String path, ByteParts parts) throws IOException {
        return checked().create(path, parts);
    }

    @Override
    public List<String> folders(String folder) throws IOException {
        return checked().folders(folder);
    }

    @Override
    public boolean create(String path, byte[] bytes) throws IOException {
        return checked().create(path, bytes);
    }

    @Override
    public void prepareForJob() throws IOException {
        checked().prepareForJob();
    }

    @Override
    public void put(String path, byte[] bytes) throws IOException {
        checked().put(path, bytes);
    }

    @Override
    public Upload upload(String path) throws IOException {
        Upload upload = checked().upload(path);
        return new Upload() {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                upload.write(bytes, offset, length);
            }

            @Override
            public CompletableFuture<?> finish() throws IOException {
                checkPinned();
                return upload.finish();
            }

            @Override
            public void close() throws IOException {
                upload.close();
            }
        };
    }

    @Override
    public void move(String from, String to) throws IOException {
        checked().move(from, to);
    }

    @Override
    public void moveAll(Map<String, String> moves) throws IOException {
        checked().moveAll(moves);
    }

    @Override
    public void delete(String path) throws IOException {
        checked().delete(path);
    }

    @Override
    public void deleteAll(List<String> paths) throws IOException {
        checked().deleteAll(paths);
    }

    @Override
    public Appender appender(String path) throws IOException {
        return checked().appender(path);
    }

    @Override
    public void sync(String path) throws IOException {
        checked().sync(path);
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private record Identity(String path, byte[] bytes) {}
}
