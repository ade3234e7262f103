package io.weir.lake.segment;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Futures;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the writers of one epoch of a topic put their files, under names that no glob for tables matches. One thread uses it. */
public final class Staging {
    private static final String STAGED = ".staged";
    private static final Pattern OF_UPKEEP = Pattern.compile("/staging/\\d+-u(\\d+)-");

    private final Store store;
    private final String prefix;
    private final String suffix;
    private final List<CompletableFuture<?>> finishing = new ArrayList<>();

    public Staging(Store store, String topic, long epoch) {
        this(store, folder(topic) + "/" + prefix(epoch), STAGED);
    }

    private Staging(Store store, String prefix, String suffix) {
        this.suffix = suffix;
        this.store = store;
        this.prefix = prefix;
    }

    /** For work on committed files, which begins after this erasure. */
    public static Staging ofUpkeep(Store store, String topic, long epoch, long erasure) {
        return new Staging(store, folder(topic) + "/" + prefix(epoch) + "u" + erasure + "-", STAGED);
    }

    /** For files that no decision commits, and that stay where they are written. */
    public static Staging inPlace(Store store, String folder, String suffix) {
        return new Staging(store, folder + "/", suffix);
    }

    /** The erasure that a file of {@link #ofUpkeep} was made after. */
    public static OptionalLong erasureOf(String path) {
        Matcher name = OF_UPKEEP.matcher(path);
        return name.find() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
    }

    public static String folder(String topic) {
        return Layout.privateTopic(topic) + "/staging";
    }

    /** How the names of an epoch's files begin. */
    public static String prefix(long epoch) {
        return Layout.padded(epoch) + "-";
    }

    public Store store() {
        return store;
    }

    public StagedOutput create() throws IOException {
        String path = newPath();
        return new StagedOutput(this, path, store.upload(path));
    }

    /** Stages a small file, durably, and returns its path. */
    public String put(byte[] bytes) throws IOException {
        String path = newPath();
        store.put(path, bytes);
        return path;
    }

    private String newPath() {
        return prefix + UUID.randomUUID() + suffix;
    }

    void finishing(CompletableFuture<?> durable) {
        finishing.add(durable);
    }

    /** Returns when every finished file is durable. */
    public void awaitFinished() throws IOException {
        for (CompletableFuture<?> durable : finishing) {
            Futures.await(durable);
        }
        finishing.clear();
    }

    /** Removes a finished file that will not be committed. */
    public void discard(StagedFile file) throws IOException {
        awaitFinished();
        store.delete(file.stagedPath());
    }
}
