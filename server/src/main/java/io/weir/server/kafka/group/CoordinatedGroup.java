package io.weir.server.kafka.group;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.memory.MemoryPool;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A group while its coordinator has it in memory. Whatever reads or changes its offsets is a <em>step</em>. Steps are taken
 * in order, all that wait share one save, and none is answered before that is durable. After any failure it is closed, and
 * the next request reads the group from the lake again. The lock of {@link #members} guards it.
 */
final class CoordinatedGroup {
    private static final int MAX_STEPS = 10_000;
    private static final int COMMIT_BYTES = 128;

    final ClassicGroup members;

    private final CoordinatorTerm term;
    private final MemoryPool.Charge charge;
    private final List<Pending<?>> waiting = new ArrayList<>();
    private KafkaGroupState saved;
    private long offsetBytes;
    private boolean running;
    private boolean closed;
    long usedAtMillis;

    CoordinatedGroup(KafkaGroupState saved, CoordinatorTerm term) {
        this.saved = saved;
        this.term = term;
        this.charge = term.memory().charge();
        this.offsetBytes = bytesOf(saved);
        this.members = new ClassicGroup(
                saved.membership(), term.clock(), membership -> submit(record -> record.membership = membership));
    }

    String name() {
        return saved.name();
    }

    boolean isClosed() {
        return closed;
    }

    /** As Kafka's tools see it: it has had members or has offsets, and has not been deleted since. */
    boolean exists() {
        return !members.isUnused()
                || !members.protocolType().isEmpty()
                || !saved.topics().isEmpty();
    }

    boolean isIdle() {
        return members.isUnused() && !running;
    }

    Set<String> topicsWithOffsets() {
        return saved.topics().keySet();
    }

    /** Whether the group may grow by so many bytes. */
    boolean hasRoomFor(long bytes) {
        return charge.tryRaiseTo(members.heapBytes() + offsetBytes + bytes);
    }

    void recount() {
        charge.resize(closed ? 0 : members.heapBytes() + offsetBytes);
    }

    <T> CompletableFuture<T> submit(Step<T> step) {
        if (closed || waiting.size() >= MAX_STEPS) {
            close();
            return failedFuture(new IOException("the group is being read anew"));
        }
        Pending<T> pending = new Pending<>(step, new CompletableFuture<>());
        waiting.add(pending);
        if (!running) {
            running = true;
            term.threads().execute(this::run);
        }
        return pending.result();
    }

    private void run() {
        List<Pending<?>> steps;
        KafkaGroupState before;
        synchronized (members) {
            steps = List.copyOf(waiting);
            waiting.clear();
            before = saved;
        }
        try {
            GroupRecord record = new GroupRecord(before, term.topics());
            List<Runnable> answers = new ArrayList<>();
            for (Pending<?> step : steps) {
                answers.add(step.take(record));
            }
            KafkaGroupState after = record.state();
            term.save(before, after);
            synchronized (members) {
                saved = after;
                offsetBytes = bytesOf(after);
                recount();
                running = !waiting.isEmpty();
                if (running) {
                    term.threads().execute(this::run);
                }
            }
            answers.forEach(Runnable::run);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            OperatorLog.warn("cannot read or save the offsets of a Kafka group: " + FailureText.of(e)
                    + "; its members are told to retry");
            synchronized (members) {
                running = false;
                close();
            }
            steps.forEach(step -> step.result().completeExceptionally(new IOException(e)));
        }
    }

    private static long bytesOf(KafkaGroupState state) {
        return state.topics().values().stream()
                .flatMap(offsets -> offsets.partitions().values().stream())
                .mapToLong(commit -> COMMIT_BYTES + commit.metadata().length())
                .sum();
    }

    /** Whether no save of it can still begin, so that the lake may be read for its successor. */
    boolean hasEnded() {
        return closed && !running;
    }

    void close() {
        closed = true;
        members.close();
        List<Pending<?>> dropped = List.copyOf(waiting);
        waiting.clear();
        dropped.forEach(step -> step.result().completeExceptionally(new IOException("the group is being read anew")));
        charge.close();
    }

    /** It runs with no lock held, and may read the lake. */
    interface Step<T> {
        T take(GroupRecord record) throws IOException;
    }

    private record Pending<T>(Step<T> step, CompletableFuture<T> result) {
        Runnable take(GroupRecord record) throws IOException {
            T value = step.take(record);
            return () -> result.complete(value);
        }
    }
}
