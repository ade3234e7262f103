package io.weir.upkeep.retention;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Decision;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.Rewrites;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Retention;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Retires one topic's files, for retention and for drops. Each call may be cut short anywhere, and made again. */
public final class FileRemover {
    /** Private segments stay this long even if no group needs them, for subscribers that have no group. */
    public static final Duration PRIVATE_GRACE = Duration.ofMinutes(10);

    private final Store store;
    private final String topic;
    private final Chain<Manifest> manifests;
    private final AmendmentCommitter amendments;
    private final Map<Artifact.Kind, ExpiryPlanner> expiries = new EnumMap<>(Artifact.Kind.class);

    public FileRemover(Lake lake, AmendmentCommitter amendments) {
        this.store = lake.store();
        this.topic = amendments.topic();
        this.manifests = lake.manifests(topic);
        this.amendments = amendments;
    }

    /**
     * Retires what has outlived its retention, and the private segments that no group needs. Returns how many files.
     *
     * @param dropped the folders of the view versions that were dropped, whose files may be gone already
     */
    public synchronized long expire(Retention retention, Instant now, Set<String> dropped) throws IOException {
        long files = 0;
        for (Artifact.Kind kind : Artifact.Kind.values()) {
            Optional<Duration> time = retention.of(kind);
            Predicate<Manifest> tooOld = manifest -> time.isPresent() && isOlder(manifest, time.get(), now);
            if (kind == Artifact.Kind.SEGMENT) {
                files += retire(kind, tooOld.or(unneeded(now)), dropped);
            } else if (time.isPresent()) {
                files += retire(kind, tooOld, dropped);
            }
        }
        return files;
    }

    /** Retires the files of every message that is committed by now. Returns how many. */
    public synchronized long dropAll(Set<String> dropped) throws IOException {
        long last = amendments.last().commit();
        long files = 0;
        for (Artifact.Kind kind : Artifact.Kind.values()) {
            files += retire(kind, manifest -> manifest.commit() <= last, dropped);
        }
        return files;
    }

    /** Retires the rows and rejects of a version that nothing writes to any more. Returns how many files. */
    public synchronized long dropView(String view, int version) throws IOException {
        Set<String> kept = new LinkedHashSet<>();
        long last = amendments.last().commit();
        for (long commit = 1; commit <= last; commit++) {
            Manifest manifest = manifests.read(commit);
            Stream.concat(manifest.segments().stream(), manifest.backfilled().stream())
                    .flatMap(segment -> segment.artifacts().stream())
                    .filter(artifact -> view.equals(artifact.view()) && Objects.equals(artifact.version(), version))
                    .forEach(artifact -> kept.add(artifact.path()));
            manifest.removed().forEach(kept::remove);
        }
        List<String> paths = List.copyOf(kept);
        for (int start = 0; start < paths.size(); start += ExpiryPlanner.FILES_PER_STEP) {
            List<String> part = paths.subList(start, Math.min(paths.size(), start + ExpiryPlanner.FILES_PER_STEP));
            amendments.commit(decision -> Optional.of(Amendment.removing(part, Map.of())));
        }
        return paths.size();
    }

    private long retire(Artifact.Kind kind, Predicate<Manifest> isExpired, Set<String> dropped) throws IOException {
        ExpiryPlanner expiry = expiries.computeIfAbsent(kind, key -> new ExpiryPlanner(manifests, key));
        long files = 0;
        while (true) {
            ExpiryPlanner.Step step = expiry.next(amendments.last(), isExpired).orElse(null);
            if (step == null) {
                return files;
            }
            List<String> paths = new ArrayList<>();
            amendments.commit(last -> {
                // An earlier attempt whose write timed out may land at any time.
                if (!last.retired(kind).equals(step.from())) {
                    return Optional.empty();
                }
                paths.clear();
                paths.addAll(stillThere(step.paths(), last, dropped));
                return Optional.of(Amendment.removing(List.copyOf(paths), Map.of(kind.label(), step.to())));
            });
            files += paths.size();
        }
    }

    /** The files as rewrites and drops have left them. */
    private List<String> stillThere(List<String> paths, Decision last, Set<String> dropped) throws IOException {
        Rewrites rewrites = Rewrites.read(manifests, last.rewrites());
        List<String> left = new ArrayList<>();
        for (String path : paths.stream()
                .flatMap(first -> rewrites.current(first).stream())
                .toList()) {
            if (dropped.stream().noneMatch(folder -> path.startsWith(folder + "/"))
                    || store.exists(Layout.topic(topic) + "/" + path)) {
                left.add(path);
            }
        }
        return left;
    }

    /** Tells the commits whose segments are all private, and behind every group. */
    private Predicate<Manifest> unneeded(Instant now) throws IOException {
        List<GroupState> groups = new GroupStore(store, topic).list();
        return manifest -> isOlder(manifest, PRIVATE_GRACE, now)
                && manifest.segments().stream()
                        .allMatch(segment -> segment.artifacts().stream()
                                        .noneMatch(artifact -> artifact.kind() == Artifact.Kind.SEGMENT)
                                && groups.stream()
                                        .allMatch(group -> group.partitions()
                                                        .get(segment.partition())
                                                        .position()
                                                > segment.lastOffset()));
    }

    private static boolean isOlder(Manifest manifest, Duration time, Instant now) {
        Instant newest = Objects.requireNonNullElse(manifest.ingestedUntil(), manifest.committedAt());
        return Duration.between(newest, now).compareTo(time) > 0;
    }
}
