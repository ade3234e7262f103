package io.weir.lake.commit;

import io.weir.lake.Lake;
import java.io.Serializable;
import java.util.function.BooleanSupplier;

/** Does one writing task's share of the work that topics' owners hand out, in the background. */
public interface ShareWorker extends AutoCloseable {
    /** Returns at once. */
    void start(String topic, String order, int share);

    @Override
    void close();

    /** Makes a task's worker, on the machine where that runs. */
    interface Factory extends Serializable {
        /** @param busy whether the task is writing live traffic, which comes first */
        ShareWorker create(Lake lake, BooleanSupplier busy);
    }
}
