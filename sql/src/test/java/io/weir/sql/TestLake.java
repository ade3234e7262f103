package io.weir.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.lake.chain.Chain;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.sql.query.Format;
import io.weir.sql.query.QueryException;
import io.weir.sql.query.SqlSession;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A lake with one topic, whose files come from the real writers. The test decides what each commit holds. */
public final class TestLake {
    public static final String TOPIC = "My-Shop";
    public static final Instant INGESTED_AT = Instant.parse("2026-03-01T10:00:00Z");

    public final StoreLocation location;
    public final Store store;
    private final Chain<Manifest> manifests;
    private final Staging staging;
    private final DerivedFiles.Factory writers = new TableFiles(() -> 16 << 20);
    private TopicDefinition definition;
    private long nextOffset;

    public TestLake(Path folder, String views) throws IOException {
        this(new StoreLocation.Folder(folder.toString()), views);
    }

    public TestLake(StoreLocation location, String views) throws IOException {
        this.location = location;
        this.store = location.open();
        this.staging = new Staging(store, TOPIC, 1);
        this.manifests = Manifest.chain(store, TOPIC);
        define(views);
    }

    /** Takes the YAML that stands under a topic's {@code views}. */
    public void define(String views) throws IOException {
        JsonNode declared = Tables.read(null, null, YamlNode.parse(Path.of("views.yaml"), views, Map.of()))
                .toJson();
        definition = new Topics(store)
                .define(
                        TOPIC,
                        stored -> TopicDefinition.defaults(TOPIC)
                                .withPartitions(1)
                                .withTables(Tables.evolve(stored == null ? null : stored.tables(), declared)));
    }

    public LakeTable table(String name) throws IOException {
        return new LakeTables(store).find("my_shop", name).orElseThrow();
    }

    public Manifest commit(String... payloads) throws IOException {
        Manifest.Segment segment = place(nextOffset, payloads);
        nextOffset += payloads.length;
        return write(List.of(segment), List.of(), List.of());
    }

    /** Adds the view files of an earlier commit's messages. */
    public void backfill(long firstOffset, String view, String... payloads) throws IOException {
        Manifest.Segment all = place(firstOffset, payloads);
        List<Artifact> files = all.artifacts().stream()
                .filter(file -> view.equals(file.view()))
                .toList();
        write(
                List.of(),
                List.of(new Manifest.Segment(
                        all.range(), files, Map.of(view, all.views().get(view)), 0)),
                List.of());
    }

    /** Makes commits that change nothing. */
    public void idle(int commits) throws IOException {
        for (int commit = 0; commit < commits; commit++) {
            write(List.of(), List.of(), List.of());
        }
    }

    /** Merges all the live files of each of a table's folders, and deletes them at once. */
    public void merge(String name) throws IOException {
        List<KeptFile> inputs = table(name).liveFiles(new InventoryTracker(store, TOPIC).latest());
        mergeAndKeep(name);
        store.deleteAll(inputs.stream().map(input -> input.lakePath(TOPIC)).toList());
    }

    /** The same, but the first files stay, as they do by default. */
    public void mergeAndKeep(String name) throws IOException {
        Map<String, List<KeptFile>> folders =
                table(name).liveFiles(new InventoryTracker(store, TOPIC).latest()).stream()
                        .collect(Collectors.groupingBy(KeptFile::folder));
        List<MergedFile> merged = new ArrayList<>();
        for (List<KeptFile> inputs : folders.values()) {
            KeptFile like = inputs.get(0);
            try (MergeWriter writer = new TableFiles(() -> 1 << 20).merge(definition, like, false, staging)) {
                for (KeptFile input : inputs) {
                    writer.append(store, input.lakePath(TOPIC), input.bytes());
                }
                StagedFile staged = writer.finish();
                staging.awaitFinished();
                Artifact file = staged.artifact();
                store.move(staged.stagedPath(), Layout.topic(TOPIC) + "/" + file.path());
                merged.add(new MergedFile(
                        file.kind(),
                        file.view(),
                        file.version(),
                        file.path(),
                        file.rows(),
                        file.bytes(),
                        file.sha256(),
                        inputs.stream().map(KeptFile::path).toList(),
                        OffsetSet.hull(inputs.stream().flatMap(input -> input.offsets().stream())),
                        like.ingestedFrom(),
                        like.ingestedUntil(),
                        1,
                        writer.sortBy()));
            }
        }
        long number = manifests.lastNumber() + 1;
        manifests.create(
                number,
                new Manifest(
                        TOPIC,
                        number,
                        INGESTED_AT,
                        List.of(nextOffset),
                        List.of(),
                        List.of(),
                        List.of(),
                        null,
                        merged,
                        List.of(),
                        null,
                        null,
                        null,
                        null));
    }

    /** Retires and deletes all the files of a commit. */
    public void retire(Manifest commit) throws IOException {
        List<String> paths = commit.segments().get(0).artifacts().stream()
                .map(Artifact::path)
                .toList();
        write(List.of(), List.of(), paths);
        for (String path : paths) {
            store.delete(Layout.topic(TOPIC) + "/" + path);
        }
    }

    /** Puts files in place as a commit does just before its manifest. */
    public Manifest.Segment place(long firstOffset, String... payloads) throws IOException {
        BatchBuilder batch = new BatchBuilder(0, 0);
        for (String payload : payloads) {
            batch.add(null, Map.of("via", "test"), payload.getBytes(UTF_8));
        }
        SegmentRange range = new SegmentRange(0, firstOffset, firstOffset + payloads.length - 1);
        try (DerivedFiles files = writers.start(definition, 0, staging)) {
            files.write(batch.build(firstOffset, INGESTED_AT.toEpochMilli() * 1000));
            DerivedFiles.Result result = files.finish(range);
            staging.awaitFinished();
            for (StagedFile file : result.files()) {
                store.move(
                        file.stagedPath(),
                        Layout.topic(TOPIC) + "/" + file.artifact().path());
            }
            List<Artifact> artifacts =
                    result.files().stream().map(StagedFile::artifact).toList();
            return new Manifest.Segment(range, artifacts, result.views(), 0);
        } catch (RequiredViewException e) {
            throw new AssertionError(e);
        }
    }

    public String sql(String statements, Format format, Consumer<String> warnings) throws IOException, QueryException {
        StringWriter out = new StringWriter();
        try (SqlSession session = new SqlSession(location, false, false, warnings)) {
            session.run(statements, format, out);
        }
        return out.toString();
    }

    /** The lines of a CSV answer, without its header. */
    public List<String> rows(String statements) throws IOException, QueryException {
        return sql(statements, Format.CSV, warning -> {}).lines().skip(1).toList();
    }

    private Manifest write(List<Manifest.Segment> segments, List<Manifest.Segment> backfilled, List<String> removed)
            throws IOException {
        long number = manifests.lastNumber() + 1;
        Manifest manifest =
                new Manifest(TOPIC, number, INGESTED_AT, List.of(nextOffset), segments, backfilled, removed);
        assertThat(manifests.create(number, manifest)).isTrue();
        return manifest;
    }
}
