package io.weir.lake.owner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Decisions;
import io.weir.lake.layout.Layout;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Several topics in one task's log. The simulation has the races; these are the promises, one at a time. */
class SharedLogTest {
    private final List<String> writes = new ArrayList<>();
    private final Deque<Runnable> tasks = new ArrayDeque<>();
    private Runnable beforeStopper = () -> {};
    private Consumer<String> beforeCreate = path -> {};
    private Instant now = Instant.parse("2026-03-01T10:00:00Z");

    private final MemoryStore store = new MemoryStore(false) {
        @Override
        public boolean create(String path, byte[] bytes) {
            beforeCreate.accept(path);
            if (path.endsWith(".log")) {
                Runnable pause = bytes.length == 0 ? beforeStopper : () -> writes.add(path);
                beforeStopper = bytes.length == 0 ? () -> {} : beforeStopper;
                pause.run();
            }
            return super.create(path, bytes);
        }
    };

    private final OwnerContext task = task();

    private OwnerContext task() {
        Scheduler manual = new Scheduler() {
            @Override
            public void execute(Runnable work) {
                tasks.add(work);
            }

            @Override
            public void schedule(Duration delay, Runnable work) {}
        };
        return new OwnerContext(
                new Lake(store),
                1,
                new NodeAddress("", "", 0),
                Limits.DEFAULTS,
                Duration.ofHours(1),
                () -> now,
                manual,
                topic -> {});
    }

    private static TopicOwner claim(OwnerContext context, String topic) throws IOException {
        return TopicOwner.claim(
                context,
                context.lake()
                        .topics()
                        .define(topic, stored -> TopicDefinition.defaults(topic).withPartitions(1)));
    }

    private static CompletableFuture<AppendResult> send(TopicOwner owner, String message) {
        try {
            return owner.append(List.of(new BatchBuilder(0, 0).add(null, Map.of(), message.getBytes(UTF_8))), null);
        } catch (RefusedException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private void work() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    private CompletableFuture<AppendResult> publish(TopicOwner owner, String message) {
        CompletableFuture<AppendResult> answer = send(owner, message);
        work();
        return answer;
    }

    /** Only the mark matters to the log. */
    private void commit(TopicOwner owner) {
        try {
            Decisions decisions = task.lake().decisions(owner.definition().name());
            assertThat(decisions.decide(decisions
                            .last()
                            .orElseThrow()
                            .next()
                            .mark(owner.head().mark())
                            .build()))
                    .isTrue();
            task.log().trim();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<String> replay(TopicOwner owner) {
        List<String> messages = new ArrayList<>();
        for (int idle = 0; idle < 2; work()) {
            List<TopicBatch> entry = owner.poll();
            idle = entry.isEmpty() ? idle + 1 : 0;
            for (TopicBatch batch : entry) {
                for (Frames frames = batch.batch().frames(); frames.nextKept(); ) {
                    messages.add(new String(frames.copyPayload(), UTF_8));
                }
            }
        }
        return messages;
    }

    private boolean isStored(String text, String folder) {
        return store.list(folder).stream()
                .anyMatch(file -> new String(store.read(file.path()).orElseThrow(), ISO_8859_1).contains(text));
    }

    @Test
    void aHundredTopicsShareTheirWrites() throws IOException {
        List<CompletableFuture<AppendResult>> answers = new ArrayList<>();
        for (int topic = 0; topic < 100; topic++) {
            answers.add(send(claim(task, "t" + topic), "of " + topic));
        }
        work();

        assertThat(answers).allMatch(answer -> answer.isDone() && !answer.isCompletedExceptionally());
        assertThat(writes).as("the first alone, and all that came meanwhile").hasSize(2);
        assertThat(replay(claim(task(), "t57"))).containsExactly("of 57");
    }

    @Test
    void aHeldTopicPinsNoOthersLogAndLosesNothing() throws IOException {
        TopicOwner held = claim(task, "held");
        TopicOwner busy = claim(task, "busy");
        publish(held, "waiting");
        for (int round = 0; round < 6; round++) {
            publish(busy, "message " + round);
            commit(busy);
            now = now.plusSeconds(5);
        }

        assertThat(isStored("message 0", Layout.PRIVATE)).isFalse();
        assertThat(isStored("waiting", Layout.SHARED_LOGS)).isFalse();
        publish(held, "later");
        assertThat(replay(claim(task(), "held"))).containsExactly("waiting", "later");
    }

    @Test
    void aTopicThatIsBehindAloneIsNotCopied() throws IOException {
        TopicOwner slow = claim(task, "slow");
        for (int round = 0; round < 8; round++) {
            publish(slow, "message " + round);
            task.log().trim();
            now = now.plusSeconds(5);
        }

        assertThat(writes).hasSize(8);
    }

    @Test
    void aTopicRestartsWithoutTheOthersButOnlyOnceItsWriteHasEnded() throws IOException {
        TopicOwner failing = claim(task, "failing");
        TopicOwner other = claim(task, "other");
        send(failing, "on its way");
        failing.close();

        assertThatThrownBy(failing::successor).hasMessage("a write to its log has not ended");
        work();
        assertThat(replay(failing.successor().orElseThrow())).containsExactly("on its way");
        assertThat(publish(other, "undisturbed")).isCompleted();
        assertThat(other.ended()).isNotDone();
    }

    @Test
    void whenOneTopicMovesTheOthersGoOnInANewLog() throws IOException {
        TopicOwner moving = claim(task, "moving");
        TopicOwner staying = claim(task, "staying");
        publish(moving, "first");
        publish(staying, "before");

        assertThat(replay(claim(task(), "moving"))).containsExactly("first");
        assertThat(publish(moving, "too late")).isCompletedExceptionally();
        TopicOwner next = staying.successor().orElseThrow();
        assertThat(publish(next, "after")).isCompleted();
        assertThat(replay(next)).containsExactly("before", "after");
    }

    @Test
    void aStopperInThePlaceOfATrimmedBlockStopsNothing() throws IOException {
        TopicOwner quiet = claim(task, "quiet");
        TopicOwner busy = claim(task, "busy");
        publish(busy, "first");
        commit(busy);
        beforeStopper = () -> {
            publish(busy, "takes the stopper's number");
            publish(busy, "and is trimmed");
            commit(busy);
            assertThat(publish(quiet, "acknowledged meanwhile")).isCompleted();
        };

        assertThat(replay(claim(task(), "quiet"))).containsExactly("acknowledged meanwhile");
        assertThat(publish(quiet, "too late")).isCompletedExceptionally();
    }

    @Test
    void aLostBlockIsToldToEachTopicWhoseLastEntryItMayHaveHeld() throws IOException {
        TopicOwner quiet = claim(task, "quiet");
        TopicOwner busy = claim(task, "busy");
        publish(quiet, "lost");
        publish(busy, "kept");
        store.delete(writes.get(0));

        OwnerContext next = task();
        assertThat(replay(claim(next, "busy"))).containsExactly("kept");
        next.log().purge();
        claim(task(), "quiet");

        assertThat(next.lake().decisions("busy").last().orElseThrow().damage()).isEmpty();
        assertThat(next.lake().decisions("quiet").last().orElseThrow().damage())
                .singleElement()
                .satisfies(damage ->
                        assertThat(damage.problem()).contains("a block is missing that may have held log entry 0"));
    }

    @Test
    void aRemovalThatIsCutShortLeavesNoMessageForEver() throws IOException {
        TopicOwner doomed = claim(task, "doomed");
        publish(doomed, "secret");
        beforeCreate = path -> assertThat(path).doesNotContain("/commits/");
        assertThatThrownBy(doomed::remove).isInstanceOf(AssertionError.class);
        beforeCreate = path -> {};

        claim(task(), "doomed").taskLog().purge();

        assertThat(isStored("secret", Layout.PRIVATE)).isFalse();
    }

    @Test
    void aCopyThatAPauseMadeLateIsDeletedThoughTheRoundFails() throws IOException {
        publish(claim(task, "erased"), "secret");
        publish(claim(task, "other"), "kept");
        OwnerContext paused = task();
        claim(paused, "erased");
        beforeCreate = path -> {
            if (path.matches(".*/erased/log/.*\\.log")) {
                beforeCreate = later -> {};
                assertThatCode(() -> {
                            OwnerContext next = task();
                            commit(claim(next, "other"));
                            commit(claim(next, "erased"));
                            next.log().purge();
                        })
                        .doesNotThrowAnyException();
            }
        };

        assertThatThrownBy(paused.log()::purge).hasMessageContaining("another process is trimming");

        assertThat(isStored("secret", Layout.PRIVATE)).isFalse();
    }

    @Test
    void aDamagedEndIsWorkedOutAgain() throws IOException {
        publish(claim(task, "first"), "one");
        publish(claim(task, "second"), "two");
        claim(task(), "first");
        String end = writes.get(0).replaceFirst("[^/]*$", "end");
        byte[] sound = store.read(end).orElseThrow();
        store.overwrite(end, Arrays.copyOf(sound, sound.length / 2));

        assertThat(replay(claim(task(), "second"))).containsExactly("two");
        assertThat(replay(claim(task(), "first"))).containsExactly("one");
        assertThat(store.read(end)).contains(sound);
    }
}
