package io.weir.sql.flink;

import java.io.IOException;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/** Reads the files that were listed when the query was planned, and then, if it follows, those of later commits. */
final class TableFilesSource implements Source<RowData, FileSourceSplit, PendingSplits> {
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
    public SplitEnumerator<FileSourceSplit, PendingSplits> createEnumerator(
            SplitEnumeratorContext<FileSourceSplit> context) throws IOException {
        return restoreEnumerator(context, planned);
    }

    @Override
    public SplitEnumerator<FileSourceSplit, PendingSplits> restoreEnumerator(
            SplitEnumeratorContext<FileSourceSplit> context, PendingSplits pending) throws IOException {
        return new FileEnumerator(context, scan, pending);
    }

    @Override
    public SourceReader<RowData, FileSourceSplit> createReader(SourceReaderContext context) throws IOException {
        return new TableSourceReader(context, scan);
    }

    @Override
    public SimpleVersionedSerializer<FileSourceSplit> getSplitSerializer() {
        return new StateSerializer<>(FileSplits::write, FileSplits::read);
    }

    @Override
    public SimpleVersionedSerializer<PendingSplits> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(PendingSplits::write, PendingSplits::read);
    }
}
