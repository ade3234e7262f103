package io.weir.lake.segment;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Futures;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Where the writers of one epoch of a topic put their files, under names that no glob for tables matches. One thread uses it. */
public final class Staging {
    private final Store store;
    private final String prefix;
    private final List<CompletableFuture<?>> finishing = new ArrayList<>();

    public Staging(Store store, String topic, long epoch) {
        this.store = store;
        this.prefix = folder(topic) + "/" + prefix(epoch);
    }

    public static String folder(String topic) {
        return Layout.privateTopic(topic) + "/staging";
    }

    /** How the names of an epoch's files begin. */
    public static String prefix(long epoch) {
        return Layout.padded(epoch) + "-";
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
        return prefix + UUID.randomUUID() + ".staged";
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
