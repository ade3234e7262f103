package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.Store;
import io.weir.upkeep.repair.TopicRepair;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Harms the store, as disks and people do, and runs repairs beside whatever else is going on. */
final class Operator {
    private static final Pattern GONE =
            Pattern.compile("gone from the topic: offsets? (\\d+)(?: to (\\d+))? of partition (\\d+)");

    /** What repairs have said is lost. */
    final OffsetSet reported = new OffsetSet();

    /** Whether a repair has said that a resend may be stored twice. */
    boolean warnedOfResends;

    /** Whether one has said that the topic's last messages may be lost, and their offsets given again. */
    boolean warnedOfUnknownLoss;

    boolean hasLostLogFile;
    boolean hasHarmed;

    private final Simulation world;
    private final Job process;
    private final Set<byte[]> flipped = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Each harmed file as it was. */
    private final Map<String, byte[]> backup = new HashMap<>();

    Operator(Simulation world) {
        this.world = world;
        this.process = new Job(world, null);
    }

    boolean isFlipped(byte[] bytes) {
        return flipped.contains(bytes);
    }

    /** Picks a kind of file first, or the few of the log would seldom be hit. */
    void harm() throws IOException {
        String kind = world.pick(List.of(
                "/log/",
                "/log/",
                "/log/",
                "/decisions/",
                "/receipts/",
                "/staging/",
                "/commits/",
                "/segments/",
                "/raw/",
                "/views/",
                "/definitions/"));
        List<String> files = Stream.concat(
                        world.store.list(Layout.PRIVATE).stream(), world.store.list(Layout.TOPICS).stream())
                .filter(file -> !isFence(file)
                        && file.path().contains(kind)
                        && (kind.equals("/log/") || file.path().contains("/" + Simulation.TOPIC + "/"))
                        && !file.path().contains("/aside/"))
                .map(Store.Entry::path)
                .toList();
        if (files.isEmpty()) {
            return;
        }
        // Names are random, so the choice must not depend on their order.
        String path = world.inOrderOfWriting(files)
                .get(world.random.nextBoolean() ? files.size() - 1 : world.random.nextInt(files.size()));
        byte[] bytes = world.store.read(path).orElseThrow();
        boolean flip = world.random.nextBoolean();
        double place = world.random.nextDouble();
        if (!flip && kind.equals("/log/") && !leavesATrace(path)) {
            return;
        }
        hasHarmed = true;
        backup.putIfAbsent(path, bytes);
        world.count((flip ? "bit flipped in " : "file lost from ") + kind);
        if (flip) {
            byte[] harmed = bytes.clone();
            int bit = (int) (place * harmed.length * Byte.SIZE);
            harmed[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            flipped.add(harmed);
            world.store.overwrite(path, harmed);
        } else {
            hasLostLogFile |= kind.equals("/log/");
            world.store.delete(path);
        }
        world.forget();
    }

    /** Nothing stops a paused writer whose fence is gone. */
    private static boolean isFence(Store.Entry file) {
        return file.bytes() == 0 || file.name().equals("owner") || file.name().equals("end");
    }

    /** Nothing in a lake tells of the log's very last writes but their own files, so their loss cannot be known. */
    private boolean leavesATrace(String chunk) {
        if (chunk.matches(".*/\\d+-\\d+\\.log")) {
            // Moved entries may be the last of their topic.
            return false;
        }
        List<Store.Entry> later = world.store.list(chunk.substring(0, chunk.lastIndexOf('/'))).stream()
                .filter(file -> !isFence(file) && file.path().compareTo(chunk) > 0)
                .toList();
        long number = number(chunk);
        return later.stream().anyMatch(file -> {
            byte[] bytes = world.store.read(file.path()).orElseThrow();
            int overlap = LittleEndian.readInt(
                    bytes, chunk.startsWith(Layout.SHARED_LOGS) ? 20 : bytes.length - Integer.BYTES);
            return world.store.canAppend() || (!isFlipped(bytes) && number(file.path()) - overlap > number);
        });
    }

    private static long number(String chunk) {
        return Long.parseLong(chunk.substring(chunk.lastIndexOf('/') + 1).replace(".log", ""));
    }

    /** Returns whether the topic was sound. */
    boolean repair() {
        if (process.paused) {
            return false;
        }
        process.dead = false;
        List<String> lines = new ArrayList<>();
        try {
            Lake lake = new Lake(new FaultyStore(world, process));
            TopicRepair.Metadata none = new TopicRepair.Metadata((store, topic, faults) -> {}, topic -> {});
            TopicRepair.Outcome outcome =
                    new TopicRepair(lake, Simulation.TOPIC, RowFiles.FORMAT, none, world.clock, true, lines::add).run();
            world.count("repair found the topic " + outcome);
            Promises.check(5, hasHarmed || outcome == TopicRepair.Outcome.SOUND, () -> "a repair finds: " + lines);
            if (outcome == TopicRepair.Outcome.UNREPAIRABLE) {
                restoreRecords();
            }
            return outcome == TopicRepair.Outcome.SOUND;
        } catch (FaultyStore.Crash | OutOfMemoryError | IOException e) {
            world.count("repair was cut short");
            lines.add(e.toString());
            return false;
        } finally {
            lines.forEach(this::read);
            world.forget();
            world.trace(lines);
        }
    }

    /** As the manual says to, for the files that a repair cannot make again. */
    private void restoreRecords() {
        backup.forEach((path, bytes) -> {
            if (path.contains("/definitions/") || path.contains("/commits/")) {
                world.store.overwrite(path, bytes);
            }
        });
    }

    private void read(String line) {
        warnedOfResends |= line.contains("stored twice");
        warnedOfUnknownLoss |= line.contains("without a trace");
        Matcher gone = GONE.matcher(line);
        if (gone.find()) {
            long first = Long.parseLong(gone.group(1));
            reported.add(new SegmentRange(
                    Integer.parseInt(gone.group(3)),
                    first,
                    gone.group(2) == null ? first : Long.parseLong(gone.group(2))));
            world.count("loss reported");
        }
    }

    void kill() {
        process.dead = true;
    }

    void close() {
        process.close();
    }
}
