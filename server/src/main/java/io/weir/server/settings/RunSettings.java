package io.weir.server.settings;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The settings of one run in the lake. The first record says that the run has stored its own topics, which it then never does
 * again, so a failover undoes nothing that was applied. The next run starts with none.
 */
public final class RunSettings {
    private final Store store;
    private final String run;
    private final String folder;
    private final Chain<Applied> chain;

    public RunSettings(Store store, String run) {
        this.store = store;
        this.run = run;
        this.folder = Layout.PRIVATE + "/settings/" + run;
        this.chain = new Chain<>(store, folder, Applied.class);
    }

    public String run() {
        return run;
    }

    /** Nothing until the run has started. */
    public Optional<Applied> latest() throws IOException {
        return chain.last();
    }

    public void start() throws IOException {
        chain.create(1, Applied.NOTHING);
    }

    public void change(UnaryOperator<Applied> change) throws IOException {
        for (boolean stored = false; !stored; ) {
            long number = chain.lastNumber();
            Applied last = chain.read(number);
            Applied next = change.apply(last);
            stored = next.equals(last) || chain.create(number + 1, next);
        }
    }

    /** Lets the run's other doors trust a certificate. */
    public void announce(String fingerprint) throws IOException {
        store.create(certificate(fingerprint), JsonRecords.encode(new Announcement()));
    }

    public boolean isAnnounced(String fingerprint) throws IOException {
        return store.exists(certificate(fingerprint));
    }

    private String certificate(String fingerprint) {
        return folder + "/certificates/" + fingerprint + ".json";
    }

    record Announcement() {}
}
