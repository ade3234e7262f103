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
final class TableFilesSource implements Source<RowData, FileSplit, Backlog> {
    private static final long serialVersionUID = 1;

    private final Scan scan;
    private final Backlog planned;

    TableFilesSource(Scan scan, Backlog planned) {
        this.scan = scan;
        this.planned = planned;
    }

    @Override
    public Boundedness getBoundedness() {
        return scan.pollInterval() == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SplitEnumerator<FileSplit, Backlog> createEnumerator(SplitEnumeratorContext<FileSplit> context)
            throws IOException {
        return restoreEnumerator(context, planned);
    }

    @Override
    public SplitEnumerator<FileSplit, Backlog> restoreEnumerator(
            SplitEnumeratorContext<FileSplit> context, Backlog backlog) throws IOException {
        return new FileEnumerator(context, scan, backlog);
    }

    @Override
    public SourceReader<RowData, FileSplit> createReader(SourceReaderContext context) throws IOException {
        return new FileReader(context, scan);
    }

    @Override
    public SimpleVersionedSerializer<FileSplit> getSplitSerializer() {
        return new StateSerializer<>(FileSplit::write, FileSplit::read);
    }

    @Override
    public SimpleVersionedSerializer<Backlog> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(Backlog::write, Backlog::read);
    }
}
