package io.weir.lake.segment;

import io.weir.lake.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.UUID;

/** Where the writers of one epoch of a topic put their files, under names that no glob for tables matches. */
public final class Staging {
    private final Store store;
    private final String prefix;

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
        String path = prefix + UUID.randomUUID() + ".staged";
        return new StagedOutput(path, store.upload(path));
    }

    /** Removes a finished file that will not be committed. */
    public void discard(StagedFile file) throws IOException {
        store.delete(file.stagedPath());
    }
}
