package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;

/** A folder that segments' files are moved into as a commit would, for DuckDB to read. */
final class TestLake {
    static final long INGESTED_AT = 1_772_359_200_000_000L;

    private static Connection duck;

    final Path root;
    final Staging staging;
    final TableFiles factory = new TableFiles(() -> 128 << 20);

    TestLake(Path root) {
        this.root = root;
        this.staging = new Staging(new FolderStore(root), "t", 1);
    }

    static Tables tables(String yaml) {
        return tables(YamlNode.parse(Path.of("weir.yaml"), yaml, Map.of()));
    }

    static Tables tables(YamlNode topic) {
        Map<String, YamlNode> keys = topic.entries();
        return Tables.read(keys.get("schema"), keys.get("schema_version"), keys.get("views"));
    }

    /** By way of the bytes that the lake would hold. */
    static TopicDefinition topic(Tables tables) {
        TopicDefinition topic = TopicDefinition.defaults("t").withTables(tables.toJson());
        try {
            return JsonRecords.decode("definition", JsonRecords.encode(topic), TopicDefinition.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static TopicDefinition topic(String yaml) {
        return topic(tables(yaml));
    }

    static Batch batch(int partition, long firstOffset, List<String> payloads) {
        BatchBuilder batch = new BatchBuilder(partition, 1024);
        payloads.forEach(payload -> batch.add(null, Map.of(), payload.getBytes(UTF_8)));
        return batch.build(firstOffset, INGESTED_AT);
    }

    static Path shared(String name) {
        Path path = Path.of(System.getProperty("weir.root"), "../shared/data", name);
        assumeTrue(Files.exists(path), "the public test data is absent: " + path);
        return path;
    }

    DerivedFiles.Result write(String yaml, String... payloads) throws Exception {
        return write(topic(yaml), batch(0, 0, List.of(payloads)));
    }

    DerivedFiles.Result write(TopicDefinition topic, Batch batch) throws Exception {
        try (DerivedFiles files = factory.start(topic, batch.partition(), staging)) {
            files.write(batch);
            return commit(
                    files.finish(new SegmentRange(batch.partition(), batch.firstOffset(), batch.nextOffset() - 1)));
        }
    }

    DerivedFiles.Result commit(DerivedFiles.Result result) throws IOException {
        for (StagedFile file : result.files()) {
            Path target = root.resolve(file.artifact().path());
            Files.createDirectories(target.getParent());
            Files.move(root.resolve(file.stagedPath()), target);
        }
        return result;
    }

    List<Path> staged() throws IOException {
        try (Stream<Path> all = Files.walk(root)) {
            return all.filter(Files::isRegularFile)
                    .filter(file -> file.startsWith(root.resolve("_weir")))
                    .toList();
        }
    }

    /** A row is its values joined by bars. {@code {views/v}} stands for the files under that folder. */
    List<String> query(String sql) throws SQLException {
        if (duck == null) {
            Properties offline = new Properties();
            offline.setProperty("autoinstall_known_extensions", "false");
            duck = DriverManager.getConnection("jdbc:duckdb:", offline);
        }
        String expanded = sql.replaceAll(
                "\\{((?:views|rejects|raw)[\\w/]*)}",
                "read_parquet('" + root + "/$1/**/*.parquet', hive_partitioning = false, union_by_name = true)");
        List<String> rows = new ArrayList<>();
        try (Statement statement = duck.createStatement()) {
            statement.execute("set TimeZone = 'UTC'");
            ResultSet result = statement.executeQuery(expanded);
            while (result.next()) {
                List<String> values = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    values.add(result.getString(column));
                }
                rows.add(String.join("|", values));
            }
        }
        return rows;
    }
}
