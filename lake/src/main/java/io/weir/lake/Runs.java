package io.weir.lake;

import io.weir.lake.store.Store;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;

/** The jobs that have run on a lake, in order. Only the latest may go on. */
public final class Runs {
    private final Chain<Run> chain;

    Runs(Store store) {
        this.chain = new Chain<>(store, Layout.PRIVATE + "/runs", Run.class);
    }

    /**
     * Gives a job its number: the next one the first time, and the same one after each of its restarts.
     *
     * @throws SupersededException if a later job has started since
     */
    public long join(Run run) throws IOException {
        while (true) {
            long last = chain.lastNumber();
            // Runs before this one was submitted cannot be this one.
            for (long number = last; number > run.after(); number--) {
                if (chain.read(number).id().equals(run.id())) {
                    check(number);
                    return number;
                }
            }
            if (chain.create(last + 1, run)) {
                return last + 1;
            }
        }
    }

    /** Describes a job at its submission, without writing. */
    public Run next(String id, Instant now) throws IOException {
        return new Run(id, now, chain.lastNumber());
    }

    /** Throws {@link SupersededException} if a later job has started. */
    public void check(long number) throws IOException {
        if (chain.has(number + 1)) {
            throw new SupersededException(number, chain.read(number + 1).submittedAt());
        }
    }

    /**
     * One submission of the job.
     *
     * @param after the number of the latest run when it was submitted
     */
    public record Run(String id, Instant submittedAt, long after) implements Serializable {}
}
