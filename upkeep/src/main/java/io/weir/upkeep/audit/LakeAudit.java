package io.weir.upkeep.audit;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.group.GroupStore;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.views.parquet.Footer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** What {@code weir verify} checks. It reads nothing but the store, and may run beside a job. */
public final class LakeAudit {
    private final Store store;
    private final MetadataCheck metadata;

    public LakeAudit(Store store, MetadataCheck metadata) {
        this.store = store;
        this.metadata = metadata;
    }

    /** Every fault of every topic. */
    public List<Fault> faults() throws IOException {
        List<Fault> faults = new ArrayList<>();
        for (String topic : topics(faults::add)) {
            check(topic, faults::add);
        }
        return faults;
    }

    /** The topics that have a definition. It tells of the faults that are no topic's: files without one, and Kafka's groups. */
    public NavigableSet<String> topics(Consumer<Fault> faults) throws IOException {
        GroupStore.ofKafka(store).faults().forEach(faults);
        // In this order, because a topic's definition comes before its files.
        List<String> folders = store.folders(Layout.TOPICS);
        NavigableSet<String> topics = new TreeSet<>(new Topics(store).names());
        for (String folder : folders) {
            String path = Layout.TOPICS + "/" + folder;
            if (!topics.contains(folder) && !store.list(path).isEmpty() && !wasRemoved(folder)) {
                faults.accept(new Fault(path, "holds files, and is no topic that the lake defines"));
            }
        }
        return topics;
    }

    /** Its manifests stay. */
    private boolean wasRemoved(String folder) throws IOException {
        return store.folders(Layout.PRIVATE_TOPICS).contains(folder) && new Topics(store).isRemoved(folder);
    }

    public TopicAudit.Summary check(String topic, Consumer<Fault> faults) throws IOException {
        TopicAudit.Summary summary = TopicAudit.run(store, topic, LakeAudit::rows, faults);
        try {
            metadata.run(store, new Topics(store).latest(topic).orElseThrow(), faults);
        } catch (CorruptLakeException damagedDefinition) {
            // The topic's audit has named it.
        }
        return summary;
    }

    /** A {@link RowCounter} for Parquet. */
    public static long rows(Store store, String path, long bytes) throws IOException {
        return Footer.read(store, path, bytes).getNum_rows();
    }

    /** Checks metadata that is derived from a topic's manifests, such as Iceberg's. */
    public interface MetadataCheck {
        void run(Store store, TopicDefinition topic, Consumer<Fault> faults) throws IOException;
    }
}
