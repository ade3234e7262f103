package io.weir.lake.message;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Messages of one partition, in order, a few megabytes at a time. */
public interface BatchReader {
    /** Null at the end. Offsets may be left out between two batches, where a file has no rows for blanks. */
    @Nullable
    Batch next() throws IOException;

    /** Only the messages from one offset to another, both included. */
    default BatchReader between(long first, long last) {
        return () -> {
            Batch batch = next();
            while (batch != null && batch.nextOffset() <= first) {
                batch = next();
            }
            return batch == null || batch.firstOffset() > last
                    ? null
                    : batch.from(first).before(last + 1);
        };
    }

    /** One after another. Each is opened when its turn comes. */
    static BatchReader concat(List<? extends Opener> openers) {
        Iterator<? extends Opener> waiting = openers.iterator();
        return new BatchReader() {
            private BatchReader current = () -> null;

            @Override
            public @Nullable Batch next() throws IOException {
                Batch batch = current.next();
                while (batch == null && waiting.hasNext()) {
                    current = waiting.next().open();
                    batch = current.next();
                }
                return batch;
            }
        };
    }

    /** Starts a reader. */
    interface Opener {
        BatchReader open() throws IOException;
    }
}
