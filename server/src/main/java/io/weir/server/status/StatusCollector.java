package io.weir.server.status;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.group.GroupStore;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.task.Scheduler;
import io.weir.server.auth.AuthSettings;
import io.weir.server.status.StatusReport.Kind;
import io.weir.server.status.StatusReport.Problem;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Makes reports: it lists the topics, asks their owners, and reads the lake, and gives each of those steps a few
 * seconds. What does not answer becomes a problem in the report. It does nothing between reports.
 */
public final class StatusCollector {
    private static final Duration STEP = Duration.ofSeconds(3);

    /** A command's new JVM must first load its classes and connect, and has no earlier reading to fall back on. */
    private static final Duration COMMAND_STEP = Duration.ofSeconds(10);

    private static final int THREADS = 32;

    private final Lake lake;
    private final StatusSettings settings;
    private final @Nullable OwnerStatusService ownerStatuses;
    private final Executor reads = Scheduler.threads("weir-status", THREADS);
    private final Executor counts = Scheduler.threads("weir-totals", THREADS);
    private final BackgroundLookup<List<String>> names =
            new BackgroundLookup<>(Scheduler.threads("weir-topics", 1), this::listTopics);
    private final BackgroundLookup<KafkaReading> kafkaGroups =
            new BackgroundLookup<>(Scheduler.threads("weir-kafka-status", 1), this::readKafkaGroups);
    private final Map<String, TopicStatusReader> watches = new ConcurrentHashMap<>();

    StatusCollector(Lake lake, StatusSettings settings, @Nullable OwnerStatusService ownerStatuses) {
        this.lake = lake;
        this.settings = settings;
        this.ownerStatuses = ownerStatuses;
    }

    /** All that the lake alone can tell. It writes nothing. */
    public static StatusReport fromLake(StatusSettings settings) throws IOException {
        try (Lake lake = new Lake(settings.lake().open())) {
            return new StatusCollector(lake, settings, null)
                    .observe(null, topic -> true, topic -> true, true)
                    .report();
        }
    }

    private List<String> listTopics() throws IOException {
        List<String> found = lake.topics().names();
        // A folder that has gone looks like an empty one. This asks afresh, as a lake remembers its latest run.
        if (found.isEmpty() && new Lake(lake.store()).runs().last() == 0) {
            throw new IOException("there is nothing in it; no job has run there yet, or its disk is not mounted");
        }
        watches.keySet().retainAll(new HashSet<>(found));
        return found;
    }

    private KafkaReading readKafkaGroups() throws IOException {
        List<CorruptLakeException> damage = new ArrayList<>();
        return new KafkaReading(GroupStore.ofKafka(lake.store()).list(reads, damage::add), damage);
    }

    /**
     * Takes three steps' time at most.
     *
     * @param visible the topics to tell of
     * @param readable those whose messages may be quoted
     */
    Observation observe(
            StatusReport.@Nullable Addresses door,
            Predicate<String> visible,
            Predicate<String> readable,
            boolean withRejects) {
        Duration step = ownerStatuses == null ? COMMAND_STEP : STEP;
        Deadline.Answer<List<String>> listed = new Deadline(step).await(names.ask());
        Set<String> known = new TreeSet<>(Objects.requireNonNullElse(names.latest(), List.of()));
        if (listed.failure() != null && ownerStatuses != null) {
            known.addAll(ownerStatuses.ownedHere());
        }
        List<TopicDiagnosis> topics =
                known.stream().filter(visible).map(TopicDiagnosis::new).toList();
        if (ownerStatuses != null) {
            ownerStatuses.take(topics, new Deadline(step));
        }
        List<Problem> problems = new ArrayList<>();
        if (listed.failure() == null) {
            Deadline deadline = new Deadline(step);
            CompletableFuture<KafkaReading> groups = kafkaGroups.ask();
            readLake(topics, deadline, withRejects);
            Deadline.Answer<KafkaReading> read = deadline.await(groups);
            if (read.value() != null) {
                read.value()
                        .damage()
                        .forEach(damage -> problems.add(new Problem(
                                Kind.DAMAGE, "a Kafka group is closed: " + damage.getMessage() + "; run weir repair")));
            } else if (topics.stream().allMatch(topic -> topic.failures.isEmpty())) {
                problems.add(read.problem(Kind.LAKE, "cannot read Kafka's groups"));
            }
        } else {
            // The cause can name the folder of any topic.
            String cause = listed.late() || visible.test(AuthSettings.EVERY_TOPIC) ? ": " + listed.failure() : "";
            problems.add(new Problem(Kind.LAKE, "cannot read the lake " + settings.lake() + cause));
            topics.forEach(topic -> topic.reading = watch(topic).latest());
        }
        Optional.ofNullable(kafkaGroups.latest())
                .ifPresent(latest -> topics.forEach(topic -> topic.kafkaGroups = latest.groups()));
        Instant now = Instant.ofEpochMilli(System.currentTimeMillis());
        return new Observation(
                new StatusReport(
                        now,
                        settings.lake().toString(),
                        door,
                        settings.commitInterval().toMillis() / 1000.0,
                        problems,
                        topics.stream()
                                .map(topic -> topic.report(now, settings, readable.test(topic.topic)))
                                .toList()),
                topics.stream()
                        .filter(topic -> topic.ownerStatus != null)
                        .collect(Collectors.toMap(topic -> topic.topic, topic -> requireNonNull(topic.ownerStatus))));
    }

    private void readLake(List<TopicDiagnosis> topics, Deadline deadline, boolean withRejects) {
        List<CompletableFuture<TopicStatusReader.Reading>> readings = topics.stream()
                .map(topic -> watch(topic).ask(topic.ownerStatus))
                .toList();
        for (int index = 0; index < topics.size(); index++) {
            TopicDiagnosis topic = topics.get(index);
            Deadline.Answer<?> answer = deadline.await(readings.get(index));
            if (answer.failure() != null) {
                topic.failures.add(answer.problem(Kind.LAKE, "cannot read the topic in the lake"));
            }
            topic.reading = watch(topic).latest();
        }
        if (withRejects) {
            sampleRejects(topics, deadline);
        }
    }

    private void sampleRejects(List<TopicDiagnosis> topics, Deadline deadline) {
        List<CompletableFuture<RejectSamples.OfViews>> samples =
                topics.stream().map(topic -> watch(topic).rejects().ask()).toList();
        for (int index = 0; index < topics.size(); index++) {
            TopicDiagnosis topic = topics.get(index);
            Deadline.Answer<?> answer = deadline.await(samples.get(index));
            if (answer.failure() != null && !answer.late()) {
                topic.failures.add(answer.problem(Kind.LAKE, "cannot read the latest rejects"));
            }
            topic.rejects = Objects.requireNonNullElse(watch(topic).rejects().latest(), RejectSamples.OfViews.NONE);
        }
    }

    private TopicStatusReader watch(TopicDiagnosis topic) {
        return watches.computeIfAbsent(topic.topic, name -> new TopicStatusReader(lake, name, reads, counts));
    }

    private record KafkaReading(List<KafkaGroupState> groups, List<CorruptLakeException> damage) {}

    /** A report, and for the metrics what each owner said. */
    record Observation(StatusReport report, Map<String, OwnerStatus> ownerStatuses) {}
}
