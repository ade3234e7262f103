package io.weir.sources.publish;

import static java.util.Objects.requireNonNull;

import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.owner.RefusedException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts each request once the memory for it is charged. No thread waits for that. */
public final class RequestRunner {
    private static final Logger LOG = LoggerFactory.getLogger(RequestRunner.class);

    /** A request's size does not tell what its messages will take: they may be compressed, or tiny. */
    private static final int GROWTH = 8;

    private final MemoryBudget budget;
    private final Executor workers;
    private final Executor lookups;

    RequestRunner(MemoryBudget budget, Executor workers, Executor lookups) {
        this.lookups = lookups;
        this.budget = budget;
        this.workers = workers;
    }

    /**
     * Completes when the messages have their offsets. The charge lasts until the answer.
     *
     * @param bytes what the request is expected to take
     */
    public <T> CompletableFuture<Taken<T>> run(long bytes, Duration patience, Attempt<T> attempt) {
        MemoryPool.Charge charge = budget.requests(bytes).charge();
        CompletableFuture<?> granted = charge.reserve(bytes);
        if (granted.isDone()) {
            return start(charge, bytes, patience, attempt);
        }
        return granted.orTimeout(patience.toNanos(), TimeUnit.NANOSECONDS)
                .handleAsync((room, late) -> late == null, workers)
                .thenCompose(inTime -> inTime
                        ? start(charge, bytes, patience, attempt)
                        : CompletableFuture.failedFuture(PublishContext.overloaded()));
    }

    private <T> CompletableFuture<Taken<T>> start(
            MemoryPool.Charge charge, long bytes, Duration patience, Attempt<T> attempt) {
        try {
            return CompletableFuture.completedFuture(
                    new Taken<>(attempt.run(charge, bytes).whenComplete((answer, failure) -> charge.close())));
        } catch (OutgrownException e) {
            // It holds nothing while it waits for more, or two requests could wait for each other.
            charge.close();
            return run(GROWTH * bytes, patience, attempt);
        } catch (SchemaAdmission.NotReadyException e) {
            return CompletableFuture.completedFuture(attempt)
                    .thenComposeAsync(
                            again -> SchemaAdmission.waiting(() -> start(charge, bytes, patience, again)), lookups);
        } catch (UncheckedIOException schemaUnread) {
            charge.close();
            return CompletableFuture.failedFuture(RefusedException.of(requireNonNull(schemaUnread.getCause())));
        } catch (RefusedException e) {
            charge.close();
            return CompletableFuture.failedFuture(e);
        } catch (RuntimeException | Error e) {
            charge.close();
            LOG.error("A publish failed", e);
            return CompletableFuture.failedFuture(e);
        }
    }

    /** A request that has its place in the log, and is answered once that is durable. */
    public record Taken<T>(CompletableFuture<T> answer) {}

    /** Must be safe to repeat after an {@link OutgrownException}, or a check that needs a schema. */
    public interface Attempt<T> {
        CompletableFuture<T> run(MemoryPool.Charge charge, long chargedBytes) throws RefusedException;
    }

    /** A request needs more than it has been charged, and more than it can have at once. */
    public static final class OutgrownException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public OutgrownException() {
            super(null, null, false, false);
        }
    }
}
