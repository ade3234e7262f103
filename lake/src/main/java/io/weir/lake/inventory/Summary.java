package io.weir.lake.inventory;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * A topic's whole state after one commit, which stands for all the manifests up to it.
 *
 * @param previous the commit of the summary before, or 0
 * @param files with those of {@code parts}, all that are kept
 * @param released the names of the parts that the summary before has, and this one has not
 */
@Checksummed
public record Summary(
        String topic,
        long previous,
        TopicTotals totals,
        List<KeptFile> files,
        List<SummaryPart> parts,
        List<String> released) {
    public static Summary read(Store store, String topic, long commit) throws IOException {
        String path = Layout.summary(topic, commit);
        return JsonRecords.read(store, path, Summary.class)
                .orElseThrow(() -> new CorruptLakeException(path, "is missing"));
    }

    /** The same, with its older files moved into parts. */
    public Draft inParts(Shape shape) {
        return new SummaryLayout(shape, totals.commit()).draft(this);
    }

    /**
     * When files and parts leave a summary for a part of their own.
     *
     * @param liveFiles so many of a kind stay, since most are soon merged
     * @param replacedFiles so many of a kind stay
     * @param partFiles the most that a part lists
     * @param fanOut so many parts of a kind and depth go into a deeper one
     */
    public record Shape(int liveFiles, int replacedFiles, int partFiles, int fanOut) {
        public static final Shape DEFAULT = new Shape(2048, 32, 512, 8);
    }

    /** A summary that is still to be stored, with its new parts by name. */
    public record Draft(Summary summary, Map<String, SummaryPart.Content> parts) {}
}
