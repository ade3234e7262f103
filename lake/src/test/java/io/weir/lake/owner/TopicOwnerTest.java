package io.weir.lake.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.resend.Receipt;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TopicOwnerTest {
    private static final Duration WINDOW = Duration.ofHours(1);
    private static final Limits TWO_PRODUCERS = new Limits(1000, 1000, 1000, 10, 10, 1 << 20, 2, 1 << 20);

    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private Instant now = Instant.parse("2026-03-01T10:00:00Z");
    private boolean diskFull;
    private final Lake lake = new Lake(new MemoryStore(true) {
        @Override
        public Appender appender(String path) {
            return new Appender() {
                @Override
                public void append(byte[] bytes) throws IOException {
                    appendUnsynced(path, diskFull ? Arrays.copyOf(bytes, 40) : bytes);
                    if (diskFull) {
                        throw new IOException("No space left on device");
                    }
                }

                @Override
                public void close() {}
            };
        }
    });

    private TopicOwner claim() throws IOException {
        Scheduler manual = new Scheduler() {
            @Override
            public void execute(Runnable task) {
                tasks.add(task);
            }

            @Override
            public void schedule(Duration delay, Runnable task) {
                tasks.add(task);
            }
        };
        return TopicOwner.claim(
                new OwnerContext(
                        lake, 1, new NodeAddress("", "", 0), TWO_PRODUCERS, WINDOW, () -> now, manual, topic -> {}),
                lake.topics().define("t", stored -> TopicDefinition.defaults("t")));
    }

    private static CompletableFuture<AppendResult> append(TopicOwner owner, String producer, long sequence)
            throws RefusedException {
        return owner.append(
                List.of(new BatchBuilder(0, 0).add(null, Map.of(), new byte[100])),
                new Receipt(producer, sequence, 1, 0, new BitSet(), 0));
    }

    private <T> T written(CompletableFuture<T> append) {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
        assertThat(append).isCompleted();
        return append.join();
    }

    private static PartitionAppend ofKafka(int partition, int first, int count) {
        BatchBuilder batch = new BatchBuilder(partition, 0);
        IntStream.range(0, count).forEach(index -> batch.add(null, Map.of(), new byte[1]));
        return new PartitionAppend(
                partition, List.of(batch), new PartitionAppend.Sequence(7, (short) 3, first, count, first, false));
    }

    @Test
    void aKafkaProducersResendGetsItsFirstOffsetsFromTheNextOwner() throws Exception {
        TopicOwner first = claim();
        written(first.appendEach(List.of(ofKafka(1, 0, 2), ofKafka(2, 0, 1), ofKafka(1, 2, 1))));
        assertThat(first.head().mark().entries()).isEqualTo(1);
        PartitionAppend refusedByNow =
                new PartitionAppend(1, List.of(), ofKafka(1, 0, 2).sequence());

        List<PartitionAppend.Result> results = written(claim().appendEach(
                        List.of(ofKafka(1, 2, 1), refusedByNow, ofKafka(2, 2, 1), ofKafka(3, 0, 1), ofKafka(2, 1, 1))));

        assertThat(results.get(3))
                .as("a third, where limits.producers is two")
                .isInstanceOf(PartitionAppend.Refused.class);
        assertThat(results)
                .containsExactly(
                        new PartitionAppend.Stored(2),
                        new PartitionAppend.Stored(0),
                        PartitionAppend.Skipped.OUT_OF_ORDER,
                        results.get(3),
                        new PartitionAppend.Stored(1));
    }

    @Test
    void whatArrivesTogetherIsOneWriteAndNoAnswerComesBeforeIt() throws Exception {
        TopicOwner owner = claim();
        append(owner, "a", 0);
        append(owner, "a", 1);
        append(owner, "b", 0);
        CompletableFuture<AppendResult> resend = append(owner, "a", 1);

        assertThat(resend).isNotDone();
        assertThat(owner.poll()).isEmpty();
        assertThat(written(resend)).isInstanceOf(AppendResult.Duplicate.class);
        assertThat(owner.head().mark().messages()).isEqualTo(3);
        assertThat(owner.head().mark().entries()).isEqualTo(2);
    }

    @Test
    void aFullDiskIsNamedAndTheLogGoesOnAfterIt() throws Exception {
        TopicOwner owner = claim();
        written(append(owner, "a", 0));
        diskFull = true;
        CompletableFuture<AppendResult> refused = append(owner, "a", 1);
        tasks.remove().run();

        assertThatThrownBy(refused::join)
                .hasRootCauseMessage("cannot write the log of topic t: No space left on device");
        assertThatThrownBy(() -> append(owner, "b", 0)).hasMessageContaining("No space left on device");
        diskFull = false;
        tasks.remove().run();
        assertThat(written(append(owner, "a", 1))).isInstanceOf(AppendResult.Duplicate.class);
        written(append(owner, "a", 2));
        assertThat(claim().head().nextOffsets()[0]).isEqualTo(3);
    }

    @Test
    void aProducerIsForgottenOnlyAfterTheWindowAndNeverToMakeRoom() throws Exception {
        TopicOwner owner = claim();
        written(append(owner, "a", 0));
        now = now.plus(WINDOW);
        written(append(owner, "b", 0));

        assertThatThrownBy(() -> append(owner, "c", 0)).hasMessageContaining("limits.producers");
        assertThat(written(append(owner, "a", 0))).isInstanceOf(AppendResult.Duplicate.class);
        now = now.plusSeconds(1);
        assertThat(written(append(owner, "c", 0))).isInstanceOf(AppendResult.Stored.class);
    }

    @Test
    void ingestTimeNeverGoesBackAlsoAcrossOwners() throws Exception {
        TopicOwner first = claim();
        written(append(first, "a", 0));
        now = now.minusSeconds(60);
        TopicOwner second = claim();
        written(append(second, "a", 1));

        assertThat(second.head().mark().timeMicros())
                .isEqualTo(first.head().mark().timeMicros());
    }

    @Test
    void anErrorHalfwayThroughAnAppendEndsTheOwnerAndLeavesNoGap() throws Exception {
        TopicOwner owner = claim();
        written(append(owner, "a", 0));
        List<BatchBuilder> failingAtTheSecond = new AbstractList<>() {
            @Override
            public BatchBuilder get(int index) {
                if (index == 1) {
                    throw new OutOfMemoryError("Java heap space");
                }
                return new BatchBuilder(0, 0).add(null, Map.of(), new byte[100]);
            }

            @Override
            public int size() {
                return 2;
            }
        };

        assertThatThrownBy(() -> owner.append(failingAtTheSecond, null)).isInstanceOf(OutOfMemoryError.class);

        assertThatThrownBy(() -> append(owner, "a", 1)).hasMessage("topic t is restarting");
        assertThat(owner.failure().orElseThrow()).hasRootCauseMessage("Java heap space");
        AppendResult next = written(append(claim(), "a", 1));
        assertThat(((AppendResult.Stored) next).firstOffsets()).containsExactly(1);
    }

    @Test
    void messagesWhoseReceiptCouldNotBeLoggedAreNotLoggedEither() throws Exception {
        TopicOwner owner = claim();
        append(owner, "a", 0);
        BitSet tooLarge = new BitSet() {
            @Override
            public byte[] toByteArray() {
                throw new OutOfMemoryError("Java heap space");
            }
        };

        assertThatThrownBy(() -> owner.append(
                        List.of(new BatchBuilder(0, 0).add(null, Map.of(), new byte[100])),
                        new Receipt("a", 1, 1, 0, tooLarge, 0)))
                .isInstanceOf(OutOfMemoryError.class);
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }

        TopicOwner next = claim();
        written(append(next, "a", 1));
        assertThat(next.head().mark().messages()).isEqualTo(2);
    }
}
