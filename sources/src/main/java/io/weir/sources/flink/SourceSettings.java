package io.weir.sources.flink;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.run.Runs;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;

/**
 * What the source's enumerator and readers are given at submission.
 *
 * @param declarations run once the job has the lake, and before any topic is claimed
 */
public record SourceSettings(
        Runs.Run run,
        SharedResource<Lake> lake,
        SharedResource<ReaderHost> host,
        Declarations declarations,
        Limits limits,
        Duration resendWindow)
        implements Serializable {
    /** Stores the definitions of the configuration's topics. It must be safe to repeat. */
    public interface Declarations extends Serializable {
        void store(Lake lake) throws IOException;

        /** Throws if the lake would refuse them. The job has not joined it yet, and so disturbs no running one. */
        default void check(Lake lake) throws IOException {}
    }
}
