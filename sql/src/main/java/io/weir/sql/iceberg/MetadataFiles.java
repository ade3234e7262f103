package io.weir.sql.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.jspecify.annotations.Nullable;

/**
 * The numbered metadata files of one table, named as in Iceberg's own file system tables. Each is created only if
 * absent, and the highest is the table.
 *
 * <p>Old ones are deleted, so a writer that was paused for long can create a low number again. That harms nobody, since
 * readers list the folder. A listing is billed as a write, so a writer that goes on from its own last version only looks that the one
 * before is still there: they are deleted in order.
 */
final class MetadataFiles {
    static final int KEPT = 5;

    /** A listing now and then deletes what a paused writer has left. */
    private static final int LIST_EVERY = 64;

    private static final Pattern NAME = Pattern.compile("v(\\d{1,18})\\.metadata\\.json");

    private static final String SNAPSHOT_LOG = "\"snapshot-log\":[";

    private final Store store;
    private final String folder;
    private @Nullable Written last;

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
        Optional<Version> own = ownIfNoneAt(1);
        if (own.isPresent()) {
            return own;
        }
        last = null;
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

    /** The version that this wrote last, if it is still there after the number so far above it was found free. */
    private Optional<Version> ownIfNoneAt(int above) throws IOException {
        Written own = last;
        if (own == null || store.exists(path(own.number() + above))) {
            return Optional.empty();
        }
        String path = path(own.number());
        return store.read(path)
                .filter(json -> Arrays.hashCode(json) == own.hash())
                .map(json -> new Version(own.number(), AbsoluteLocations.of(store, path), new String(json, UTF_8)));
    }

    Outcome create(long number, TableMetadata metadata) throws IOException {
        byte[] json = withWholeLog(metadata).getBytes(UTF_8);
        if (!store.create(path(number), json)) {
            return Outcome.TAKEN;
        }
        boolean followsOwn = number % LIST_EVERY != 0
                && ownIfNoneAt(2).filter(own -> own.number() + 1 == number).isPresent();
        NavigableSet<Long> numbers = followsOwn ? new TreeSet<>(List.of(number - KEPT - 1, number)) : numbers();
        last = null;
        if (numbers.last() > number) {
            return Outcome.OVERTAKEN;
        }
        store.put(folder + "/metadata/version-hint.text", Long.toString(number).getBytes(UTF_8));
        for (long old : numbers.subSet(1L, Math.max(1, number - KEPT))) {
            store.delete(path(old));
        }
        last = new Written(number, Arrays.hashCode(json));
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

    private record Written(long number, int hash) {}

    record Version(long number, String location, String json) {
        TableMetadata parse() {
            return TableMetadataParser.fromJson(location, json);
        }
    }
}
