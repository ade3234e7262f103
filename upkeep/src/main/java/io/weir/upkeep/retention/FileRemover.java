package io.weir.upkeep.retention;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.inventory.FileGroup;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.topic.Retention;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.function.Predicate;

/** Retires one topic's files, for retention and for drops. Each call may be cut short anywhere, and made again. */
public final class FileRemover {
    /** Private segments stay this long even if no group needs them, for subscribers that have no group. */
    public static final Duration PRIVATE_GRACE = Duration.ofMinutes(10);
    /** Without {@code retention.replaced}, a merged file that was merged again stays this long, for running queries. */
    private static final Duration MERGED_GRACE = Duration.ofHours(1);

    private static final int FILES_PER_COMMIT = 2000;

    private final GroupStore<GroupState> groups;
    private final GroupStore<KafkaGroupState> kafkaGroups;
    private final AmendmentCommitter amendments;

    public FileRemover(Lake lake, AmendmentCommitter amendments) {
        this.groups = GroupStore.ofTopic(lake.store(), amendments.topic());
        this.kafkaGroups = GroupStore.ofKafka(lake.store());
        this.amendments = amendments;
    }

    /** Retires what has outlived its retention, and the private segments that no group needs. Returns how many files. */
    public synchronized long expire(Retention retention, Instant now) throws IOException {
        Predicate<FileGroup> tooOld = files -> isOlder(files.ingestedUntil(), retention.of(files.kind()), now);
        Optional<Duration> replaced = Optional.ofNullable(retention.replaced());
        Predicate<FileGroup> spent = files -> isOlder(
                requireNonNull(files.replacedAt()),
                files.merged() ? Optional.of(replaced.orElse(MERGED_GRACE)) : replaced,
                now);
        return retire(false, tooOld.or(spent))
                + retire(true, tooOld)
                + retireChosen(true, inventory -> unneeded(inventory, now));
    }

    /** Retires the files of every message that is committed by now. Returns how many. */
    public synchronized long dropAll() throws IOException {
        OffsetSet committed = OffsetSet.before(amendments.last().nextOffsets());
        return drop(files -> committed.overlapsAny(files.offsets()));
    }

    /** Retires the files of a version that nothing writes to any more. Returns how many files. */
    public synchronized long dropView(String view, int version) throws IOException {
        List<String> tables = Layout.foldersOfView(view, version);
        return drop(files -> tables.contains(files.table()));
    }

    /** Live files first, so that no merge replaces one afterwards. */
    private long drop(Predicate<FileGroup> wanted) throws IOException {
        return retire(true, wanted) + retire(false, wanted);
    }

    /** Oldest first, which subscribers rely on. */
    private long retire(boolean live, Predicate<FileGroup> due) throws IOException {
        return retireChosen(
                live,
                inventory -> inventory.oldest(files -> files.live() == live && due.test(files), FILES_PER_COMMIT));
    }

    private long retireChosen(boolean live, Choice choice) throws IOException {
        long retired = 0;
        while (true) {
            List<KeptFile> files = choice.among(amendments.inventory());
            if (files.isEmpty()) {
                return retired;
            }
            List<String> paths = files.stream().map(KeptFile::path).toList();
            if (amendments.commit(last -> amendments.inventory(last).stillHas(files)
                    ? Optional.of(Amendment.removing(paths, !live))
                    : Optional.empty())) {
                retired += files.size();
            }
        }
    }

    /** The private segments at the start of each partition that are behind every group. */
    private List<KeptFile> unneeded(Inventory inventory, Instant now) throws IOException {
        List<KeptFile> old = inventory.oldest(
                files -> files.liveIn(Layout.SEGMENTS)
                        && !files.merged()
                        && isOlder(files.ingestedUntil(), Optional.of(PRIVATE_GRACE), now),
                FILES_PER_COMMIT);
        List<IntToLongFunction> readers =
                old.stream().anyMatch(file -> file.sha256() == null) ? positions(inventory) : List.of();
        Map<Integer, Long> first = new HashMap<>();
        inventory.inSegments().forEach(kept -> first.put(kept.partition(), kept.firstOffset()));
        List<KeptFile> unneeded = new ArrayList<>();
        for (KeptFile file : old) {
            SegmentRange range = file.range();
            if (file.sha256() == null
                    && readers.stream().allMatch(group -> group.applyAsLong(range.partition()) > range.lastOffset())
                    && first.replace(range.partition(), range.firstOffset(), range.lastOffset() + 1)) {
                unneeded.add(file);
            }
        }
        return unneeded;
    }

    /** For each group of either kind, its position by partition. */
    private List<IntToLongFunction> positions(Inventory inventory) throws IOException {
        List<IntToLongFunction> positions = new ArrayList<>();
        groups.list()
                .forEach(group -> positions.add(
                        partition -> group.partitions().get(partition).position()));
        for (KafkaGroupState group : kafkaGroups.list()) {
            group.in(amendments.topic(), inventory.totals().beganAfter())
                    .ifPresent(offsets -> positions.add(offsets::position));
        }
        return positions;
    }

    private static boolean isOlder(Instant time, Optional<Duration> limit, Instant now) {
        return limit.isPresent() && Duration.between(time, now).compareTo(limit.get()) > 0;
    }

    private interface Choice {
        List<KeptFile> among(Inventory inventory) throws IOException;
    }
}
