package io.weir.bench;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.views.Tables;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.TableWriter;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/**
 * Weir's Parquet writer beside parquet-java's. Each takes the view's rows from memory to a staged file. One file of
 * each is left in the working folder, as weir.parquet and parquet-java.parquet, for their rows to be compared.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(SampleTopic.MESSAGES)
public class ParquetWriters {
    private static final SampleTopic TOPIC = SampleTopic.CLICKS;
    private static final List<Field> COLUMNS =
            Tables.of(TOPIC.definition).active().get(0).columns();
    private static final WriteMemory MEMORY = new WriteMemory(() -> SampleTopic.WRITE_MEMORY_BYTES);

    /** In short runs, as a view hands them to its writer. */
    private static final List<RowVector> ROWS = new ArrayList<>();

    private static final ParquetJavaWriter LIBRARY;

    static {
        try {
            readView();
            StagedFile ours = writeWithWeir().get(0);
            keep(ours, "weir.parquet");
            LIBRARY = new ParquetJavaWriter(
                    Footer.read(TOPIC.store, ours.stagedPath(), ours.artifact().bytes()));
            keep(LIBRARY.write(ROWS, TOPIC.staging), "parquet-java.parquet");
        } catch (IOException | RequiredViewException e) {
            throw new IllegalStateException("cannot prepare the view's rows", e);
        }
    }

    @Benchmark
    public void weir() throws IOException {
        TOPIC.discard(writeWithWeir());
    }

    @Benchmark
    public void parquetJava() throws IOException {
        TOPIC.discard(List.of(LIBRARY.write(ROWS, TOPIC.staging)));
    }

    private static List<StagedFile> writeWithWeir() throws IOException {
        try (TableWriter writer =
                new TableWriter(COLUMNS, Artifact.Kind.VIEW, "events", 1, "events", TOPIC.staging, MEMORY)) {
            for (RowVector run : ROWS) {
                writer.add("", run, 0, run.size());
            }
            return writer.finish(new SegmentRange(0, 0, SampleTopic.MESSAGES - 1));
        }
    }

    private static void readView() throws IOException, RequiredViewException {
        List<StagedFile> files = TOPIC.writeView();
        TOPIC.staging.awaitFinished();
        for (StagedFile file : files) {
            ParquetReader reader = new ParquetReader(
                    TOPIC.store, file.stagedPath(), file.artifact().bytes(), COLUMNS);
            for (RowVector run = reader.next(); run.size() > 0; run = reader.next()) {
                RowVector copy = new RowVector(COLUMNS);
                copy.addRange(run, 0, run.size());
                ROWS.add(copy);
            }
        }
        TOPIC.discard(files);
    }

    private static void keep(StagedFile file, String name) throws IOException {
        TOPIC.staging.awaitFinished();
        Files.copy(SampleTopic.LAKE.resolve(file.stagedPath()), Path.of(name), REPLACE_EXISTING);
    }
}
