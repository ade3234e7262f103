package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.log.BlockIndex;
import io.weir.lake.log.EntryPlace;
import io.weir.lake.log.LogStream;
import io.weir.lake.log.SharedLog;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the chunks of shared logs whose entries are all committed: of one task's own log, and of those that have been closed. It
 * goes by the lake's decisions, so several may work on one log.
 *
 * <p>Entries that keep other topics' from being deleted are moved to their own topic's folder. So a held or slow topic pays for a
 * second write, and pins nothing.
 */
final class LogTrimmer {
    /** It bounds the index, which takes about 40 bytes for each, in every process that reads the log. */
    private static final int MAX_ENTRIES = 500_000;

    /** A topic is given this long, and so many checkpoints, to commit by itself. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final int PATIENT_ROUNDS = 3;

    private final Lake lake;
    private final InstantSource clock;
    private final AtomicBoolean mayFindAbandoned = new AtomicBoolean();
    private final Set<SharedLog> abandoned = new LinkedHashSet<>();
    private final Map<SharedLog, Deque<Round>> rounds = new HashMap<>();

    /** The streams that have moved entries, each with the entry that those were last trimmed to. */
    private final Map<LogStream, Long> moved = new LinkedHashMap<>();

    LogTrimmer(Lake lake, InstantSource clock) {
        this.lake = lake;
        this.clock = clock;
    }

    /** How far a log went at some time, and how far it was trimmed. */
    private record Round(Instant time, long limit, long floor) {}

    static boolean isCrowded(SharedLog log) {
        return log.index().entries() > MAX_ENTRIES;
    }

    void lookForAbandonedLogs() {
        mayFindAbandoned.set(true);
    }

    /** A log that is idle and trimmed costs no request. */
    synchronized void trim(SharedLog own) throws IOException {
        trimAll(own, false);
    }

    synchronized void purge(SharedLog own) throws IOException {
        lookForAbandonedLogs();
        own.refresh();
        trimAll(own, true);
    }

    private void trimAll(SharedLog own, boolean urgent) throws IOException {
        try {
            trimLogs(own, urgent);
        } finally {
            // Also after a failure, or a copy that a pause has made late could outlive an erasure.
            trimMoved();
        }
    }

    private void trimLogs(SharedLog own, boolean urgent) throws IOException {
        if (own.index().isBehind()) {
            own.refresh();
        }
        if (urgent || own.trimLimit() > own.index().floor()) {
            trim(own, urgent || isCrowded(own));
        }
        if (mayFindAbandoned.getAndSet(false)) {
            try {
                abandoned.addAll(lake.sharedLogs().abandoned());
            } catch (IOException | RuntimeException e) {
                lookForAbandonedLogs();
                throw e;
            }
        }
        for (SharedLog log : List.copyOf(abandoned)) {
            log.close();
            trim(log, urgent);
            if (log.index().floor() >= log.trimLimit()) {
                abandoned.remove(log);
            }
        }
        rounds.keySet().removeIf(log -> !log.equals(own) && !abandoned.contains(log));
    }

    private void trimMoved() throws IOException {
        for (LogStream stream : List.copyOf(moved.keySet())) {
            long needed = firstNeeded(stream);
            if (!Long.valueOf(needed).equals(moved.get(stream))) {
                boolean anyLeft = lake.log(stream.topic()).moved(stream.epoch()).trim(needed);
                moved.compute(stream, (same, before) -> anyLeft ? needed : null);
            }
        }
    }

    private void trim(SharedLog log, boolean urgent) throws IOException {
        long limit = log.trimLimit();
        BlockIndex index = log.index();
        Map<LogStream, Long> needed = new LinkedHashMap<>();
        long floor = limit;
        for (LogStream stream : index.streams()) {
            if (index.places(stream, 0, 1).stream().anyMatch(place -> log.isBelow(place, limit))) {
                long first = firstNeeded(stream);
                needed.put(stream, first);
                floor = index.places(stream, first, 1).stream()
                        .mapToLong(log::chunkOf)
                        .reduce(floor, Math::min);
            }
        }
        Deque<Round> past = rounds.computeIfAbsent(log, first -> new ArrayDeque<>());
        long wanted = urgent ? limit : worthMoving(log, needed, floor, longEnoughAgo(past));
        if (wanted > floor) {
            for (Map.Entry<LogStream, Long> stream : needed.entrySet()) {
                move(
                        log,
                        stream.getKey(),
                        below(log, index.places(stream.getKey(), stream.getValue(), Integer.MAX_VALUE), wanted));
            }
            floor = wanted;
        }
        if (floor > index.floor() || urgent || floor == limit) {
            log.trim(floor, urgent);
        }
        past.add(new Round(clock.instant(), limit, floor));
    }

    private static List<EntryPlace> below(SharedLog log, List<EntryPlace> places, long block) {
        return places.stream().takeWhile(place -> log.isBelow(place, block)).toList();
    }

    private @Nullable Round longEnoughAgo(Deque<Round> past) {
        Round found = null;
        while (past.size() >= PATIENT_ROUNDS
                && past.element().time().plus(PATIENCE).isBefore(clock.instant())) {
            found = past.remove();
        }
        return found;
    }

    /** Up to which block. A topic that does make progress is copied only if that frees as much as it writes. */
    private static long worthMoving(SharedLog log, Map<LogStream, Long> needed, long floor, @Nullable Round then) {
        if (then == null || then.limit() <= floor) {
            return floor;
        }
        long copied = 0;
        long freed = 0;
        for (Map.Entry<LogStream, Long> stream : needed.entrySet()) {
            for (EntryPlace place :
                    below(log, log.index().places(stream.getKey(), 0, Integer.MAX_VALUE), then.limit())) {
                if (place.entry() >= stream.getValue()) {
                    copied += place.size();
                } else if (!log.isBelow(place, floor)) {
                    freed += place.size();
                }
            }
        }
        return freed >= copied || (freed > 0 && then.floor() == floor) ? then.limit() : floor;
    }

    private void move(SharedLog log, LogStream stream, List<EntryPlace> places) throws IOException {
        if (!places.isEmpty()) {
            // Noted first: the topic may commit or erase them meanwhile, and this round then deletes the copy.
            moved.put(stream, -1L);
            lake.log(stream.topic())
                    .moved(stream.epoch())
                    .copy(log, places, lake.memory().large());
        }
    }

    /** All its entries count as needed while its topic's decisions are damaged, or do not have its claim. */
    private long firstNeeded(LogStream stream) throws IOException {
        Decision last;
        try {
            last = lake.decisions(stream.topic()).lastFinished().orElse(null);
        } catch (CorruptLakeException damaged) {
            return 0;
        }
        if (last == null || last.epoch() < stream.epoch()) {
            return 0;
        }
        boolean named = last.logs().stream().anyMatch(log -> log.epoch() == stream.epoch() && log.salvage() == null);
        return named ? last.mark().entries() : Long.MAX_VALUE;
    }
}
