package io.weir.sources.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.SupersededException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TopicEnumeratorTest {
    private final SubmittedSource job = new SubmittedSource();
    private final Queue<IOException> declarationFailures = new ArrayDeque<>();
    private MockSplitEnumeratorContext<TopicSplit> context;
    private SplitEnumerator<TopicSplit, WeirSource.NoState> enumerator;

    @BeforeEach
    void start() throws IOException {
        context = new MockSplitEnumeratorContext<>(2);
        enumerator = job.source(lake -> {
                    if (!declarationFailures.isEmpty()) {
                        throw declarationFailures.remove();
                    }
                    job.define("a", "b", "c");
                })
                .restoreEnumerator(context, new WeirSource.NoState());
        enumerator.start();
    }

    @AfterEach
    void stop() throws Exception {
        enumerator.close();
        context.close();
        assertThat(job.leases).hasValue(0);
    }

    @Test
    void topicsAreSpreadOverReadersThatCameBeforeOrAfterTheJoin() throws Throwable {
        job.define("stored");
        register(0);
        assertThat(context.getSentSourceEvent()).isEmpty();

        tick();
        register(1);
        tick();

        assertThat(takeAssignments()).isEqualTo(Map.of(0, splits("a", "c"), 1, splits("b", "stored")));
        List<SourceEvent> joined = List.of(new TopicEnumerator.Joined());
        assertThat(context.getSentSourceEvent()).isEqualTo(Map.of(0, joined, 1, joined));
    }

    @Test
    void aReaderThatFailedGetsAllItsTopicsAgainThoughFlinkReturnsOnlySome() throws Throwable {
        join();

        context.unregisterReader(0);
        enumerator.addSplitsBack(splits("c"), 0);
        register(0);

        assertThat(takeAssignments()).isEqualTo(Map.of(0, splits("a", "c")));
    }

    @Test
    void aNewTopicGetsOneOwnerAndWaitsIfThatReaderIsAway() throws Throwable {
        join();
        context.unregisterReader(0);

        for (String topic : List.of("d", "d", "b", "e")) {
            enumerator.handleSourceEvent(1, new TopicEnumerator.NewTopic(topic));
        }
        assertThat(takeAssignments())
                .as("a known topic goes to its owner again, as it may have been removed and made anew")
                .isEqualTo(Map.of(1, splits("d", "d", "b")));

        register(0);
        assertThat(takeAssignments()).isEqualTo(Map.of(0, splits("a", "c", "e")));
    }

    @Test
    void aStartThatFailsIsTriedAgainAsTheSameRun() throws Throwable {
        declarationFailures.add(new IOException("the store is away"));
        register(1);
        tick();
        assertThat(takeAssignments()).isEmpty();

        tick();

        assertThat(takeAssignments()).isEqualTo(Map.of(1, splits("b")));
        assertThat(job.lake.runs().last()).isEqualTo(1);
    }

    @Test
    void aDamagedLakeEndsTheJobForGood() {
        declarationFailures.add(new CorruptLakeException("a/definitions", "is damaged"));

        assertThatThrownBy(this::tick)
                .isInstanceOf(SuppressRestartsException.class)
                .hasCauseInstanceOf(CorruptLakeException.class);
    }

    @Test
    void aLaterRunEndsTheJobForGood() throws Throwable {
        join();
        job.startLaterRun();

        assertThatThrownBy(this::tick)
                .isInstanceOf(SuppressRestartsException.class)
                .hasCauseInstanceOf(SupersededException.class);
    }

    @Test
    void aJobThatRestartsAfterALaterRunDoesNotTakeTheLakeBack() throws Throwable {
        job.lake.runs().join(job.run);
        job.startLaterRun();
        register(0);

        assertThatThrownBy(this::tick).isInstanceOf(SuppressRestartsException.class);
        assertThat(takeAssignments()).isEmpty();
        assertThat(job.lake.topics().names()).isEmpty();
    }

    private void join() throws Throwable {
        register(0);
        register(1);
        tick();
        takeAssignments();
    }

    private void tick() throws Throwable {
        context.runPeriodicCallable(0);
    }

    private void register(int reader) {
        context.registerReader(new ReaderInfo(reader, "machine"));
        enumerator.addReader(reader);
    }

    private Map<Integer, List<TopicSplit>> takeAssignments() {
        Map<Integer, List<TopicSplit>> all = new HashMap<>();
        context.getSplitsAssignmentSequence()
                .forEach(step -> step.assignment()
                        .forEach((reader, splits) -> all.computeIfAbsent(reader, key -> new ArrayList<>())
                                .addAll(splits)));
        context.getSplitsAssignmentSequence().clear();
        return all;
    }

    private static List<TopicSplit> splits(String... topics) {
        return Stream.of(topics).map(topic -> new TopicSplit(topic, 1)).toList();
    }
}
