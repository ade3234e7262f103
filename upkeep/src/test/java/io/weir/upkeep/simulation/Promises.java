package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What publishers and readers were told, and the checks that the lake bears it out. */
final class Promises {
    private static final String FOLDER = Layout.topic(Simulation.TOPIC) + "/";

    private final Map<String, Long> sentAt = new HashMap<>();
    private final Map<String, Long> acknowledgedAt = new HashMap<>();
    private final Map<String, Long> toldOffsets = new HashMap<>();
    private final Set<String> globbedRows = new HashSet<>();
    private final Set<String> globbedViewRows = new HashSet<>();

    /** Every segment that there ever was, since retention takes them from the lake. */
    private final MemoryStore archive = new MemoryStore(false);

    private long time;

    static void check(int promise, boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new AssertionError("promise " + promise + " is broken: " + otherwise.get());
        }
    }

    void sent(String message) {
        sentAt.put(message, time++);
    }

    void acknowledged(String message, Long offset) {
        acknowledgedAt.put(message, time++);
        if (offset != null) {
            told(message, offset);
        }
    }

    void delivered(Batch batch) {
        for (Frames frames = batch.frames(); frames.next(); ) {
            told(new String(frames.copyPayload(), UTF_8), frames.offset());
        }
    }

    private void told(String message, long offset) {
        Long before = toldOffsets.put(message, offset);
        check(1, before == null || before == offset, () -> message + " was given offsets " + before + " and " + offset);
    }

    /** Sees each write as it lands, as a reader of the lake might. */
    void written(MemoryStore store, String path, byte[] before) throws IOException {
        byte[] bytes = store.read(path).orElseThrow();
        if (path.startsWith(FOLDER)) {
            check(5, before == null, () -> path + " was replaced");
        }
        if (path.endsWith(".wal.zst")) {
            archive.put(path, bytes);
        }
        if (path.endsWith(".parquet")) {
            Set<String> table = path.contains("/views/") ? globbedViewRows : globbedRows;
            for (String row : new String(bytes, UTF_8).split("\n")) {
                check(6, table.add(row), () -> "a glob finds " + row + " twice");
            }
        }
        if (path.startsWith(FOLDER + "commits/")) {
            Manifest manifest = JsonRecords.decode(path, bytes, Manifest.class);
            for (String retired : manifest.removed()) {
                check(5, store.exists(FOLDER + retired), () -> retired + " was gone before " + path);
            }
            for (Manifest.Segment segment : Stream.concat(manifest.segments().stream(), manifest.backfilled().stream())
                    .toList()) {
                for (Artifact artifact : segment.artifacts()) {
                    Optional<String> hash = store.read(FOLDER + artifact.path())
                            .map(file ->
                                    HexFormat.of().formatHex(Sha256.digest().digest(file)));
                    check(
                            5,
                            hash.equals(Optional.of(artifact.sha256())),
                            () -> path + " came before " + artifact.path());
                }
            }
        }
    }

    /** Once all is committed. */
    void checkLake(MemoryStore store) throws IOException {
        Map<Integer, List<String>> partitions = new TreeMap<>();
        Set<String> listed = new TreeSet<>();
        Chain<Manifest> manifests = Manifest.chain(store, Simulation.TOPIC);
        for (long commit = 1; commit <= manifests.lastNumber(); commit++) {
            listed.add(manifests.path(commit));
            for (Manifest.Segment segment : manifests.read(commit).segments()) {
                segment.artifacts().forEach(artifact -> listed.add(FOLDER + artifact.path()));
                read(archive, segment, partitions.computeIfAbsent(segment.partition(), partition -> new ArrayList<>()));
            }
            for (Manifest.Segment segment : manifests.read(commit).backfilled()) {
                segment.artifacts().forEach(artifact -> listed.add(FOLDER + artifact.path()));
            }
            for (String retired : manifests.read(commit).removed()) {
                check(5, listed.remove(FOLDER + retired), () -> retired + " is retired, and was not listed");
            }
        }
        Set<String> stored = new HashSet<>();
        for (List<String> messages : partitions.values()) {
            messages.forEach(message -> check(2, stored.add(message), () -> message + " is stored twice"));
        }
        acknowledgedAt
                .keySet()
                .forEach(message -> check(1, stored.contains(message), () -> message + " was acknowledged and lost"));
        partitions.values().forEach(this::checkOrder);
        check(
                8,
                stored.equals(sentAt.keySet()) && stored.equals(globbedRows),
                () -> "the rows are not the messages that were sent");
        Set<String> files = store.list("topics").stream().map(Store.Entry::path).collect(Collectors.toSet());
        check(5, files.equals(listed), () -> "the files are not those of the manifests");
    }

    private void read(Store store, Manifest.Segment segment, List<String> messages) throws IOException {
        SegmentReader reader = new SegmentReader(store, segment.path(Simulation.TOPIC));
        for (int block = 0; block < reader.blockCount(); block++) {
            Batch batch = reader.read(block);
            check(3, batch.firstOffset() == messages.size(), () -> segment.range() + " leaves a gap or overlaps");
            delivered(batch);
            for (Frames frames = batch.frames(); frames.next(); ) {
                messages.add(new String(frames.copyPayload(), UTF_8));
            }
        }
    }

    private void checkOrder(List<String> partition) {
        Map<String, Long> lastSequence = new HashMap<>();
        long latestSend = -1;
        for (String message : partition) {
            String[] words = message.split(" ");
            Long before = lastSequence.put(words[1], Long.parseLong(words[2]));
            check(
                    3,
                    before == null || before < Long.parseLong(words[2]),
                    () -> message + " is out of its stream's order");
            check(3, acknowledgedAt.get(message) > latestSend, () -> message + " follows one sent after its ack");
            latestSend = Math.max(latestSend, sentAt.get(message));
        }
    }
}
