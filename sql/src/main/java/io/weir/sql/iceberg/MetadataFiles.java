package io.weir.sql.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * The numbered metadata files of one table, named as in Iceberg's own file system tables. Each is created only if
 * absent, and the highest is the table.
 *
 * <p>Old ones are deleted, so a writer that was paused for long can create a low number again. That harms nobody, since
 * readers list the folder, and the writer finds out because it lists it too.
 */
final class MetadataFiles {
    static final int KEPT = 5;

    private static final Pattern NAME = Pattern.compile("v(\\d{1,18})\\.metadata\\.json");

    private static final String SNAPSHOT_LOG = "\"snapshot-log\":[";

    private final Store store;
    private final String folder;

    MetadataFiles(Store store, LakeTable table) {
        this.store = store;
        this.folder = table.lakePath("iceberg/" + table.name());
    }

    /** The table's Iceberg folder, from the lake's root. */
    String folder() {
        return folder;
    }

    boolean exist() throws IOException {
        return !numbers().isEmpty();
    }

    Optional<Version> latest() throws IOException {
        while (true) {
            NavigableSet<Long> numbers = numbers();
            if (numbers.isEmpty()) {
                return Optional.empty();
            }
            String path = path(numbers.last());
            Optional<byte[]> json = store.read(path);
            if (json.isPresent()) {
                return Optional.of(
                        new Version(numbers.last(), AbsoluteLocations.of(store, path), new String(json.get(), UTF_8)));
            }
        }
    }

    Outcome create(long number, TableMetadata metadata) throws IOException {
        if (!store.create(path(number), withWholeLog(metadata).getBytes(UTF_8))) {
            return Outcome.TAKEN;
        }
        NavigableSet<Long> numbers = numbers();
        if (numbers.last() > number) {
            return Outcome.OVERTAKEN;
        }
        store.put(folder + "/metadata/version-hint.text", Long.toString(number).getBytes(UTF_8));
        for (long old : numbers.headSet(number - KEPT)) {
            store.delete(path(old));
        }
        return Outcome.LATEST;
    }

    /** The library forgets the log before any snapshot that expires, and engines find a snapshot by its time only in the log. */
    private static String withWholeLog(TableMetadata metadata) {
        String log = metadata.snapshots().stream()
                .map(snapshot -> "{\"timestamp-ms\":" + snapshot.timestampMillis() + ",\"snapshot-id\":"
                        + snapshot.snapshotId() + "}")
                .collect(Collectors.joining(",", SNAPSHOT_LOG, "]"));
        String json = TableMetadataParser.toJson(metadata);
        int start = json.lastIndexOf(SNAPSHOT_LOG);
        return json.substring(0, start) + log + json.substring(json.indexOf(']', start) + 1);
    }

    private NavigableSet<Long> numbers() throws IOException {
        NavigableSet<Long> numbers = new TreeSet<>();
        for (Store.Entry entry : store.list(folder + "/metadata")) {
            Matcher name = NAME.matcher(entry.name());
            if (name.matches()) {
                numbers.add(Long.parseLong(name.group(1)));
            }
        }
        return numbers;
    }

    private String path(long number) {
        return folder + "/metadata/v" + number + ".metadata.json";
    }

    public enum Outcome {
        LATEST,
        /** Another writer has that number. */
        TAKEN,
        /** Written, but there are higher ones, which may or may not build on it. */
        OVERTAKEN
    }

    record Version(long number, String location, String json) {
        TableMetadata parse() {
            return TableMetadataParser.fromJson(location, json);
        }
    }
}
