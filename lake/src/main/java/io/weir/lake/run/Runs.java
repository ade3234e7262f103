package io.weir.lake.run;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.SupersededException;
import io.weir.lake.error.UnsharedLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.util.Optional;

/**
 * The jobs that have run on a lake, in order. Only the latest may go on. A job's record is also how it knows the lake: no
 * other lake has it, and no copy from before the job's start.
 */
public final class Runs {
    private final Store store;
    private final Chain<Run> chain;

    public Runs(Store store) {
        this.store = store;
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
            if (last < run.after()) {
                throw new UnsharedLakeException(store.uri());
            }
            long number = find(run, last);
            if (number > 0) {
                pin(number, run);
                check(number);
                return number;
            }
            if (chain.create(last + 1, run)) {
                pin(last + 1, run);
                return last + 1;
            }
        }
    }

    /** The number of the latest job, or 0. */
    public long last() throws IOException {
        return chain.lastNumber();
    }

    /** The id of the job that has this number, if there is one. */
    public Optional<String> idOf(long number) throws IOException {
        return number < 1 ? Optional.empty() : Optional.of(chain.read(number).id());
    }

    public Optional<String> lastId() throws IOException {
        return chain.last().map(Run::id);
    }

    /** The number that a job has been given, or 0. */
    public long numberOf(Run run) throws IOException {
        return find(run, last());
    }

    /** Asks the store each time. */
    public boolean exist() throws IOException {
        return chain.has(1);
    }

    /** Checks that this machine sees the record of a job that has joined, and so has the same lake. */
    public void confirm(Run run) throws IOException {
        long number = find(run, last());
        if (number == 0) {
            throw new UnsharedLakeException(store.uri());
        }
        pin(number, run);
    }

    /** From now on the store serves only a lake that has this record. It takes no look, as the lake may be away. */
    public void pin(long number, Run run) {
        store.pin(chain.path(number), JsonRecords.encode(run));
    }

    private long find(Run run, long last) throws IOException {
        // Runs from before this one was submitted cannot be this one.
        for (long number = last; number > run.after(); number--) {
            if (chain.read(number).id().equals(run.id())) {
                return number;
            }
        }
        return 0;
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
