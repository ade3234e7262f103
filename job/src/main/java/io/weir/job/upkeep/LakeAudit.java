package io.weir.job.upkeep;

import io.weir.lake.CorruptLakeException;
import io.weir.lake.Layout;
import io.weir.lake.audit.Fault;
import io.weir.lake.audit.TopicAudit;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Topics;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.views.parquet.Footer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** What {@code weir verify} checks. It reads nothing but the store, and may run beside a job. */
public final class LakeAudit {
    private LakeAudit() {}

    /** Every fault of every topic. */
    public static List<Fault> faults(Store store) throws IOException {
        List<Fault> faults = new ArrayList<>();
        for (String topic : topics(store, faults::add)) {
            check(store, topic, faults::add);
        }
        return faults;
    }

    /** The topics that have a definition or files. To have only files is a fault. */
    public static SortedSet<String> topics(Store store, Consumer<Fault> faults) throws IOException {
        // In this order, because a topic's definition comes before its files.
        List<String> folders = store.folders("topics");
        SortedSet<String> topics = new TreeSet<>(new Topics(store).names());
        for (String folder : folders) {
            if (!topics.contains(folder) && !store.list("topics/" + folder).isEmpty()) {
                faults.accept(new Fault("topics/" + folder, "holds files, and is no topic that the lake defines"));
            }
        }
        return topics;
    }

    public static TopicAudit.Summary check(Store store, String topic, Consumer<Fault> faults) throws IOException {
        TopicAudit.Summary summary = TopicAudit.run(store, topic, LakeAudit::rows, faults);
        try {
            IcebergAudit.run(store, new Topics(store).latest(topic).orElseThrow(), faults);
        } catch (CorruptLakeException e) {
            faults.accept(Fault.of(Layout.privateTopic(topic), e));
        }
        return summary;
    }

    private static long rows(Store store, String path, long bytes) throws IOException {
        return Footer.read(store, path, bytes).getNum_rows();
    }
}
