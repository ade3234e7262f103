package io.weir.lake.memory;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * One JVM's heap, in shares. docs/operations.md has the table.
 *
 * <p>They are shares and not one pool, so that a stage never waits for memory that the stage before it holds while
 * waiting for this one. For the same reason, small requests have pools apart from large ones.
 */
public final class MemoryBudget {
    public static final int MERGES_AT_ONCE = 2;

    private static final int SMALL_BYTES = 256 << 10;
    private static final int USUAL_BYTES = 16 << 20;
    private static final int UPLOAD_BYTES = 1 << 20;
    private static final long MAX_WRITER_BYTES = 128 << 20;

    private final long heapBytes;
    private final MemoryPool uploads;
    private final MemoryPool small;
    private final MemoryPool usual;
    private final MemoryPool large;
    private final MemoryPool tail;
    private final MemoryPool readBacks;
    private final MemoryPool wideBatches;
    private final MemoryPool receipts;
    private final MemoryPool smallKafkaRequests;
    private final MemoryPool kafkaRequests;
    private final MemoryPool fetches;
    private final MemoryPool kafkaGroups;
    private final AtomicInteger writers = new AtomicInteger();

    public MemoryBudget(long heapBytes) {
        this.heapBytes = heapBytes;
        this.uploads = new MemoryPool(heapBytes / 64, UPLOAD_BYTES);
        this.small = new MemoryPool(heapBytes / 64, SMALL_BYTES);
        this.usual = new MemoryPool(heapBytes / 10, USUAL_BYTES);
        this.large = new MemoryPool(heapBytes / 4, Long.MAX_VALUE);
        this.tail = new MemoryPool(heapBytes / 16);
        this.readBacks = new MemoryPool(heapBytes / 32);
        this.wideBatches = new MemoryPool(heapBytes / 8, Long.MAX_VALUE);
        this.receipts = new MemoryPool(heapBytes / 8);
        this.smallKafkaRequests = new MemoryPool(heapBytes / 32, SMALL_BYTES);
        this.kafkaRequests = new MemoryPool(heapBytes / 16, Long.MAX_VALUE);
        this.fetches = new MemoryPool(heapBytes / 16, Long.MAX_VALUE);
        this.kafkaGroups = new MemoryPool(heapBytes / 32);
    }

    public long heapBytes() {
        return heapBytes;
    }

    /** For bodies that are still arriving. One that finds no room waits on disk. */
    public MemoryPool uploads() {
        return uploads;
    }

    /** For a request that takes this much until its answer. */
    public MemoryPool requests(long bytes) {
        return small.takes(bytes) ? small : usual.takes(bytes) ? usual : large;
    }

    /** For the largest requests, and for the entries of the log that they make, when those are read back. */
    public MemoryPool large() {
        return large;
    }

    /** For new entries of the log, until the job takes them. */
    public MemoryPool tail() {
        return tail;
    }

    /** For entries that found no room in the tail, and are read back a few megabytes at a time. */
    public MemoryPool readBacks() {
        return readBacks;
    }

    /** For the copies that a writer makes of a message of several megabytes. */
    public MemoryPool wideBatches() {
        return wideBatches;
    }

    /** For what owners remember of producers, and of idempotency keys that are not yet committed. */
    public MemoryPool receipts() {
        return receipts;
    }

    /** For a request of Kafka's protocol at its front door, from before it is read until its answer. */
    public MemoryPool kafkaRequests(long bytes) {
        return smallKafkaRequests.takes(bytes) ? smallKafkaRequests : kafkaRequests;
    }

    /** For the records of a fetch, from before they are read until they are sent. */
    public MemoryPool fetches() {
        return fetches;
    }

    /** For the members and offsets of those of Kafka's groups that are in use. */
    public MemoryPool kafkaGroups() {
        return kafkaGroups;
    }

    /** What one merge may hold in rows. The JVM runs {@link #MERGES_AT_ONCE} of them. */
    public long mergeBytes() {
        return Math.min(MAX_WRITER_BYTES, heapBytes / 16 / MERGES_AT_ONCE);
    }

    public WriterShare joinWriters() {
        writers.incrementAndGet();
        return new WriterShare();
    }

    /** One writer's part of what all may hold unwritten. It shrinks when others join. Close it once. */
    public final class WriterShare implements AutoCloseable {
        public long rowBytes() {
            return Math.min(MAX_WRITER_BYTES, heapBytes / 6 / Math.max(1, writers.get()));
        }

        /** For segments' blocks that are not yet compressed. */
        public long blockBytes() {
            return rowBytes() / 3;
        }

        @Override
        public void close() {
            writers.decrementAndGet();
        }
    }
}
