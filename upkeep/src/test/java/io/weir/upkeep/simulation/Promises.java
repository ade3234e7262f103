package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.decision.Decision;
import io.weir.lake.inventory.FileGroup;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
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
    private final Map<String, String> messageAt = new HashMap<>();
    private final Map<String, String> fileOfRow = new HashMap<>();

    /** What only a warning that receipts were lost can excuse. */
    private final List<String> resendFaults = new ArrayList<>();

    /** What only a warning that the end of the log is lost can excuse. */
    private final List<String> reusedOffsets = new ArrayList<>();

    /** Every manifest that there ever was, since history is deleted. */
    private final NavigableMap<Long, Manifest> manifests = new TreeMap<>();

    private final Simulation world;

    /** Every segment that there ever was, since retention takes them from the lake. */
    private final MemoryStore archive = new MemoryStore(false);

    private long time;

    Promises(Simulation world) {
        this.world = world;
    }

    static void check(int promise, boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new AssertionError("promise " + promise + " is broken: " + otherwise.get());
        }
    }

    void sent(String message) {
        sentAt.put(message, time++);
    }

    boolean wasSentAfter(String message, long moment) {
        return sentAt.get(message) >= moment;
    }

    long now() {
        return time;
    }

    void mayHaveLostReceipts(String fault) {
        check(2, world.isHarmed(), () -> fault);
        resendFaults.add(fault);
    }

    static int partitionOf(String message) {
        return new MessageSlices()
                .set(message.substring(0, 2).getBytes(UTF_8), new byte[0], new byte[0])
                .partitionOfKey(Simulation.PARTITIONS);
    }

    void acknowledged(String message, Long offset) {
        acknowledgedAt.put(message, time++);
        if (offset != null) {
            told(message, offset);
        }
    }

    RowSet someAcknowledged(int count) {
        List<String> known = acknowledgedAt.keySet().stream()
                .filter(toldOffsets::containsKey)
                .sorted(Comparator.comparing(acknowledgedAt::get))
                .toList();
        RowSet chosen = new RowSet();
        for (int left = known.isEmpty() ? 0 : count; left > 0; left--) {
            // Recent ones are in the log, and in what a backfill is reading.
            String message = world.pick(
                    known.subList(world.random.nextBoolean() ? 0 : Math.max(0, known.size() - 40), known.size()));
            chosen.add(partitionOf(message), toldOffsets.get(message), 0);
        }
        return chosen;
    }

    Set<String> messagesAt(RowSet places) {
        Set<String> messages = new HashSet<>();
        places.forEach((partition, offset, index) -> messages.add(messageAt.get(partition + "@" + offset)));
        return messages;
    }

    void delivered(Batch batch) {
        for (Frames frames = batch.frames(); frames.nextKept(); ) {
            told(new String(frames.copyPayload(), UTF_8), frames.offset());
            if (world.observers != null) {
                world.observers.ingested(batch.partition(), frames);
            }
        }
    }

    private void told(String message, long offset) {
        Long before = toldOffsets.put(message, offset);
        if (before != null && before != offset) {
            mayHaveLostReceipts(message + " was given offsets " + before + " and " + offset);
        }
        String other = messageAt.put(partitionOf(message) + "@" + offset, message);
        if (other != null && !other.equals(message)) {
            String fault = message + " and " + other + " were both given offset " + offset;
            check(3, world.isHarmed() && world.operator.hasLostLogFile, () -> fault);
            reusedOffsets.add(fault);
        }
    }

    /** Sees each write as it lands, as a reader of the lake might. */
    void written(MemoryStore store, String path, byte[] before) throws IOException {
        byte[] bytes = store.read(path).orElseThrow();
        if (path.contains("/decisions/") && bytes.length > 0) {
            String decision = new String(bytes, UTF_8);
            check(5, world.isHarmed() || !decision.contains("do not lead from"), () -> decision);
        }
        if (path.contains("/aside/") || (world.isHarmed() && world.operator.isFlipped(bytes))) {
            return;
        }
        if (path.startsWith(FOLDER)) {
            check(5, before == null || world.isHarmed(), () -> path + " was replaced");
            if (world.eraser != null) {
                world.eraser.check(path);
            }
        }
        if (path.endsWith(".wal.zst")) {
            archive.put(path, bytes);
        }
        if (path.endsWith(".parquet") && !path.startsWith(FOLDER + Layout.MERGED)) {
            for (String row : new String(bytes, UTF_8).lines().toList()) {
                String earlier = fileOfRow.put((path.contains("/views/") ? "view " : "raw ") + row, path);
                boolean rewritten = earlier != null
                        && world.operator != null
                        && world.operator.hasHarmed
                        && (earlier.equals(path) || !store.exists(earlier) || isStray(store, earlier));
                boolean erasedFrom = earlier != null
                        && world.eraser != null
                        && SegmentRange.firstPath(earlier).equals(SegmentRange.firstPath(path))
                        && !store.exists(earlier);
                check(6, earlier == null || rewritten || erasedFrom, () -> "a glob finds " + row + " twice");
            }
        }
        if (path.startsWith(FOLDER + "commits/") && !world.isHarmed()) {
            Manifest manifest = JsonRecords.decode(path, bytes, Manifest.class);
            // A paused writer may write one again that has been deleted.
            Manifest earlier = manifests.putIfAbsent(manifest.commit(), manifest);
            check(5, earlier == null || earlier.equals(manifest), () -> path + " was written twice, and differs");
            if (earlier != null) {
                return;
            }
            if (world.observers != null) {
                world.observers.committed(manifest);
            }
            for (MergedFile file : manifest.mergedFiles()) {
                check(5, store.exists(FOLDER + file.path()), () -> path + " came before " + file.path());
            }
            for (String retired : manifest.retired()) {
                check(
                        5,
                        manifest.erased() != null || store.exists(FOLDER + retired),
                        () -> retired + " was gone before " + path);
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

    /** A decision that is lost halfway through its moves leaves such files, until a repair sets them aside. */
    private static boolean isStray(MemoryStore store, String path) {
        return store.list(FOLDER + "commits").stream()
                .noneMatch(manifest -> new String(store.read(manifest.path()).orElseThrow(), UTF_8)
                        .contains(path.substring(FOLDER.length())));
    }

    /** Once all is committed and repaired, and before any segment has been retired. */
    void checkHarmedLake(MemoryStore store, Decision last) throws IOException {
        Map<Integer, List<String>> partitions = new TreeMap<>();
        for (KeptFile segment : new InventoryTracker(store, Simulation.TOPIC)
                .at(last.commit()).list(file -> file.liveIn(Layout.SEGMENTS)).stream()
                        .sorted(Comparator.comparingLong(file -> file.range().firstOffset()))
                        .toList()) {
            read(
                    store,
                    segment.lakePath(Simulation.TOPIC),
                    partitions.computeIfAbsent(segment.range().partition(), partition -> new ArrayList<>()));
        }
        Set<String> stored = new HashSet<>();
        partitions.forEach((partition, messages) -> {
            for (int offset = 0; offset < messages.size(); offset++) {
                SegmentRange place = new SegmentRange(partition, offset, offset);
                String message = messages.get(offset);
                check(
                        1,
                        message != null || world.operator.reported.contains(place),
                        () -> place + " is a blank, and no repair has said so");
                if (message != null && !stored.add(message)) {
                    resendFaults.add(message + " is stored twice");
                }
            }
        });
        for (String message : acknowledgedAt.keySet()) {
            Long offset = toldOffsets.get(message);
            SegmentRange place = new SegmentRange(
                    partitionOf(message), offset == null ? 0 : offset, offset == null ? Long.MAX_VALUE : offset);
            check(
                    1,
                    stored.contains(message)
                            || world.operator.reported.overlaps(place)
                            || world.operator.warnedOfUnknownLoss,
                    () -> message + " was acknowledged and lost in silence");
        }
        check(3, reusedOffsets.isEmpty() || world.operator.warnedOfUnknownLoss, () -> reusedOffsets.get(0));
        check(2, resendFaults.isEmpty() || world.operator.warnedOfResends, () -> resendFaults.get(0));
        if (resendFaults.isEmpty()) {
            partitions
                    .values()
                    .forEach(messages -> checkOrder(messages.stream()
                            .filter(acknowledgedAt::containsKey)
                            .toList()));
        }
    }

    /** The live files of each table have each of its rows once, unless retention has taken it, and only of their own offsets. */
    void checkLiveFiles(MemoryStore store) throws IOException {
        Inventory inventory = new InventoryTracker(store, Simulation.TOPIC).latest();
        Set<String> live = new HashSet<>();
        Map<String, OffsetSet> offsets = new HashMap<>();
        for (KeptFile file : inventory.list(FileGroup::live)) {
            OffsetSet ofTable = offsets.computeIfAbsent(file.table(), table -> new OffsetSet());
            check(5, !ofTable.overlapsAny(file.offsets()), () -> file.path() + " shares offsets with another file");
            ofTable.addAll(file.offsets());
            if (file.kind() == Artifact.Kind.SEGMENT) {
                BatchReader batches = new SegmentReader(store, FOLDER + file.path()).messages();
                for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                    delivered(batch);
                }
                continue;
            }
            for (String row :
                    RowFiles.lines(store, FOLDER + file.path(), file.bytes()).toList()) {
                check(2, live.add(file.kind().label() + " " + row), () -> row + " is in two live files");
                check(5, file.overlaps(RowFiles.place(row)), () -> file.path() + " has " + row);
            }
        }
        fileOfRow.forEach((row, path) -> check(
                1,
                live.contains(row)
                        || (world.eraser != null && world.eraser.ordered.contains(row.split("\t")[1]))
                        || wasRetired(path.substring(FOLDER.length())),
                () -> row + " is in no live file"));
    }

    /** Whether retention took the file, or the merged file that had its rows by then. */
    private boolean wasRetired(String first) {
        String path = SegmentRange.firstPath(first);
        for (Manifest manifest : manifests.values()) {
            if (manifest.erased() == null && manifest.retiresLiveFiles() && hasAnyRewriteOf(path, manifest.retired())) {
                return true;
            }
            for (MergedFile merged : manifest.mergedFiles()) {
                path = hasAnyRewriteOf(path, merged.replaces()) ? SegmentRange.firstPath(merged.path()) : path;
            }
        }
        return false;
    }

    private static boolean hasAnyRewriteOf(String first, List<String> paths) {
        return paths.stream().map(SegmentRange::firstPath).anyMatch(first::equals);
    }

    /** Once all is committed. */
    void checkLake(MemoryStore store) throws IOException {
        Map<Integer, List<String>> partitions = new TreeMap<>();
        Set<String> listed = new TreeSet<>();
        for (Manifest manifest : manifests.values()) {
            for (Manifest.Segment segment : manifest.segments()) {
                segment.artifacts().forEach(artifact -> listed.add(FOLDER + artifact.path()));
                read(
                        archive,
                        segment.path(Simulation.TOPIC),
                        partitions.computeIfAbsent(segment.partition(), partition -> new ArrayList<>()));
            }
            for (Manifest.Segment segment : manifest.backfilled()) {
                segment.artifacts().forEach(artifact -> listed.add(FOLDER + artifact.path()));
            }
            manifest.mergedFiles().forEach(file -> listed.add(FOLDER + file.path()));
            for (String retired : manifest.retired()) {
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
                stored.equals(sentAt.keySet())
                        && stored.equals(fileOfRow.keySet().stream()
                                .filter(row -> row.startsWith("raw "))
                                .map(row -> row.split("\t")[1])
                                .collect(Collectors.toSet())),
                () -> "the rows are not the messages that were sent");
        Set<String> files = store.list(Layout.topic(Simulation.TOPIC)).stream()
                .map(Store.Entry::path)
                .filter(path -> !path.matches(".*/(commits|summaries)/.*"))
                .collect(Collectors.toSet());
        check(5, files.equals(listed), () -> "the files are not those of the manifests");
    }

    /** A blank is null. */
    private void read(Store store, String path, List<String> messages) throws IOException {
        SegmentReader reader = new SegmentReader(store, path);
        for (int block = 0; block < reader.blockCount(); block++) {
            Batch batch = reader.read(block);
            check(3, batch.firstOffset() == messages.size(), () -> path + " leaves a gap or overlaps");
            delivered(batch);
            for (Frames frames = batch.frames(); frames.next(); ) {
                messages.add(frames.isBlank() ? null : new String(frames.copyPayload(), UTF_8));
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
