package io.weir.upkeep.erasure;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.history.History;
import io.weir.lake.history.HistoryReader;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RawReader;
import io.weir.views.parquet.RowIds;
import io.weir.views.parquet.RowReader;
import io.weir.views.parquet.SoughtValues;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.format.FileMetaData;
import org.jspecify.annotations.Nullable;

/** Reads a topic as far as it was durable at one moment, beside merges and retention. It may give a message or a row twice. */
final class TopicScan {
    private final Lake lake;
    private final String topic;
    private final TopicOwner owner;
    private final AmendmentCommitter amendments;
    private final FileMerger.Progress progress;
    private final List<Long> end;

    TopicScan(Lake lake, TopicOwner owner, AmendmentCommitter amendments, FileMerger.Progress progress) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.owner = owner;
        this.amendments = amendments;
        this.progress = progress;
        this.end = Arrays.stream(owner.head().nextOffsets()).boxed().toList();
    }

    TopicDefinition definition() {
        return owner.definition();
    }

    Store store() {
        return lake.store();
    }

    Inventory inventory() throws IOException {
        return amendments.inventory();
    }

    /** A copy. */
    OffsetSet offsets() {
        return OffsetSet.before(end);
    }

    /** Gives those of the offsets that are in segments or in the log. Returns the others. */
    OffsetSet messages(OffsetSet wanted, Consumer<Batch> visitor) throws IOException {
        HistoryReader reader =
                new History(lake, topic, owner::head, new History.Fallback(RawReader::new, fault -> {})).reader();
        OffsetSet left = OffsetSet.of(wanted.runs());
        OffsetSet gone = new OffsetSet();
        while (left.size() > 0) {
            progress.check();
            long[] next = new long[end.size()];
            Arrays.fill(next, HistoryReader.NONE);
            OffsetSet.hull(left.runs().stream()).forEach(range -> next[range.partition()] = range.firstOffset());
            HistoryReader.Read read = reader.read(next);
            if (read instanceof HistoryReader.Read.Removed removed) {
                gone.addAll(left.within(List.of(removed.range())));
                left.remove(removed.range());
                continue;
            }
            for (Batch batch : ((HistoryReader.Read.Batches) read).batches()) {
                for (SegmentRange part : left.within(
                        List.of(new SegmentRange(batch.partition(), batch.firstOffset(), batch.nextOffset() - 1)))) {
                    visitor.accept(batch.from(part.firstOffset()).before(part.lastOffset() + 1));
                    left.remove(part);
                }
            }
        }
        return gone;
    }

    /** As {@link #messages}, and then those that only raw Parquet has. */
    void keptMessages(OffsetSet wanted, Consumer<Batch> visitor) throws IOException {
        OffsetSet gone = messages(wanted, visitor);
        Inventory inventory = inventory();
        for (SegmentRange range : gone.within(inventory.totals().inRaw())) {
            BatchReader batches =
                    RawMessages.open(lake.store(), topic, range, RawMessages.files(inventory, range), RawReader::new);
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                progress.check();
                visitor.accept(batch);
            }
        }
    }

    /**
     * Gives the rows that a table's live files have of some offsets.
     *
     * @param sought chooses the row groups by the first of the columns
     */
    void rows(String table, OffsetSet wanted, List<Field> columns, @Nullable SoughtValues sought, RowVisitor visitor)
            throws IOException {
        List<Field> withIds = Stream.concat(columns.stream(), Stream.of(Table.PARTITION, Table.OFFSET))
                .distinct()
                .toList();
        Set<String> done = new HashSet<>();
        Deque<KeptFile> files = new ArrayDeque<>(list(table, wanted));
        while (!files.isEmpty()) {
            KeptFile file = files.remove();
            try {
                if (done.add(file.path())) {
                    read(file, wanted, withIds, sought, visitor);
                }
            } catch (NoSuchFileException | EOFException | CorruptLakeException e) {
                if (inventory().stillHas(List.of(file))) {
                    throw new CorruptLakeException(
                            file.lakePath(topic),
                            Fault.of(file.lakePath(topic), e).problem() + "; run weir repair");
                }
                files = new ArrayDeque<>(list(table, wanted));
            }
        }
    }

    private List<KeptFile> list(String table, OffsetSet wanted) throws IOException {
        return inventory().list(files -> files.liveIn(table) && wanted.overlapsAny(files.offsets()));
    }

    private void read(
            KeptFile file, OffsetSet wanted, List<Field> columns, @Nullable SoughtValues sought, RowVisitor visitor)
            throws IOException {
        String path = file.lakePath(topic);
        FileMetaData footer = Footer.read(lake.store(), path, file.bytes());
        if (sought != null) {
            footer = Footer.with(footer, sought.candidates(lake.store(), path, footer, columns.get(0)));
        }
        progress.check();
        if (footer.getRow_groups().isEmpty()) {
            return;
        }
        RowIds ids = new RowIds(columns);
        RowReader reader = new ParquetReader(lake.store(), path, footer, columns);
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            progress.check();
            for (int row = 0; row < rows.size(); row++) {
                if (wanted.contains(ids.partition(rows, row), ids.offset(rows, row))) {
                    visitor.visit(rows.field(0), row, ids.partition(rows, row), ids.offset(rows, row));
                }
            }
        }
    }

    interface RowVisitor {
        void visit(Vector firstColumn, int row, int partition, long offset);
    }
}
