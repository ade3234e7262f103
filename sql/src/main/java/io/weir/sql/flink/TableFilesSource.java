package io.weir.sql.flink;

import java.io.IOException;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/** Reads the files that were listed when the query was planned, and then, if it follows, those of later commits. */
final class TableFilesSource implements Source<RowData, TableSplit, PendingSplits> {
    private static final long serialVersionUID = 1;

    private final ScanSpec scan;
    private final PendingSplits planned;

    TableFilesSource(ScanSpec scan, PendingSplits planned) {
        this.scan = scan;
        this.planned = planned;
    }

    @Override
    public Boundedness getBoundedness() {
        return scan.pollInterval() == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SplitEnumerator<TableSplit, PendingSplits> createEnumerator(SplitEnumeratorContext<TableSplit> context)
            throws IOException {
        return restoreEnumerator(context, planned);
    }

    @Override
    public SplitEnumerator<TableSplit, PendingSplits> restoreEnumerator(
            SplitEnumeratorContext<TableSplit> context, PendingSplits pending) throws IOException {
        return new FileEnumerator(context, scan, pending);
    }

    @Override
    public SourceReader<RowData, TableSplit> createReader(SourceReaderContext context) throws IOException {
        return new TableSourceReader(context, scan);
    }

    @Override
    public SimpleVersionedSerializer<TableSplit> getSplitSerializer() {
        return new StateSerializer<>(TableSplit::write, TableSplit::read);
    }

    @Override
    public SimpleVersionedSerializer<PendingSplits> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(PendingSplits::write, PendingSplits::read);
    }
}
