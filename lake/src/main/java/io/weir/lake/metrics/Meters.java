package io.weir.lake.metrics;

import io.weir.lake.error.FailureText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One JVM's measurements of each topic that it has worked on. They outlast a restart of the job in that JVM. */
public final class Meters {
    private final Map<String, Topic> topics = new ConcurrentHashMap<>();

    public Topic of(String topic) {
        return topics.computeIfAbsent(topic, name -> new Topic());
    }

    /** The commit times of those of the wanted topics that were committed in this JVM. */
    public Map<String, DurationCounts> commitTimes(Predicate<String> wanted) {
        Map<String, DurationCounts> times = new TreeMap<>();
        topics.forEach((name, topic) -> {
            DurationCounts commits = topic.commits().snapshot();
            if (wanted.test(name) && commits.counts().stream().anyMatch(count -> count > 0)) {
                times.put(name, commits);
            }
        });
        return times;
    }

    /** All commit times, as Flink's series. */
    public List<MetricSample> commitSamples() {
        List<MetricSample> samples = new ArrayList<>();
        commitTimes(topic -> true).forEach((topic, times) -> samples.addAll(times.samples("commit_seconds", topic)));
        return samples;
    }

    /** The measurements of one topic. */
    public static final class Topic {
        private final DurationRecorder acks = new DurationRecorder();
        private final DurationRecorder deliveries = new DurationRecorder();
        private final DurationRecorder commits = new DurationRecorder();
        private final Rate messages = new Rate();
        private final Rate bytes = new Rate();
        private final Map<String, BackfillState> backfills = new ConcurrentHashMap<>();
        private final Map<String, IndexState> indexes = new ConcurrentHashMap<>();
        private volatile @Nullable String commitFailure;
        private volatile @Nullable String erasureFailure;
        private volatile @Nullable String compactionFailure;
        private volatile @Nullable Map<String, Long> compactionBacklog;

        private Topic() {}

        /** For each publisher's batch: from its offsets being given until it is durable. */
        public DurationRecorder acks() {
            return acks;
        }

        /** For each batch sent to a subscriber: the age of its first new message. */
        public DurationRecorder deliveries() {
            return deliveries;
        }

        /** From the start of a commit until its manifest is written and the log is trimmed. */
        public DurationRecorder commits() {
            return commits;
        }

        /** Of what became durable. */
        public Rate messages() {
            return messages;
        }

        /** Of the log. */
        public Rate bytes() {
            return bytes;
        }

        /** Those that are under way or keep failing, by the folder of the view's version. It is the map itself. */
        public Map<String, BackfillState> backfills() {
            return backfills;
        }

        /** By the folder of the view's version. It is the map itself. */
        public Map<String, IndexState> indexes() {
            return indexes;
        }

        /** Why an erasure that has begun has not ended, if it keeps failing. */
        public @Nullable String erasureFailure() {
            return erasureFailure;
        }

        public void erasureFailure(@Nullable String cause) {
            erasureFailure = cause;
        }

        /** Why files could not be staged or committed, unless a commit has succeeded since. */
        public @Nullable String commitFailure() {
            return commitFailure;
        }

        /** Why merges or summaries keep failing, if they do. */
        public @Nullable String compactionFailure() {
            return compactionFailure;
        }

        public void compactionFailure(@Nullable String cause) {
            compactionFailure = cause;
        }

        /** By table, the files that are due to be merged. Absent until the owner has looked. */
        public @Nullable Map<String, Long> compactionBacklog() {
            return compactionBacklog;
        }

        public void compactionBacklog(Map<String, Long> files) {
            compactionBacklog = Map.copyOf(files);
        }

        public void commitFailed(Exception failure) {
            // A task that is being stopped is interrupted, and what that breaks is no cause of anything.
            if (!Thread.currentThread().isInterrupted()) {
                commitFailure = FailureText.of(failure);
            }
        }

        public void committed(long startNanos) {
            commits.recordSince(startNanos);
            commitFailure = null;
        }
    }
}
