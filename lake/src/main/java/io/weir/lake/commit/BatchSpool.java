package io.weir.lake.commit;

import static java.util.Objects.requireNonNull;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.message.Batch;
import io.weir.lake.store.LocalFiles;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers small batches on local disk, for a task that has too many partitions open to gather them in its heap. Each would
 * otherwise become a block and row groups of its own, which cost more than its rows. The log has them all, so nothing here need last.
 *
 * <p>Each batch follows the place and length of its partition's batch before, so the heap holds no index. One thread uses it.
 */
final class BatchSpool {
    static final int RUN_BYTES = 256 << 10;

    private static final long MAX_BYTES = 1L << 30;
    private static final Logger LOG = LoggerFactory.getLogger(BatchSpool.class);
    private static final int LINK_BYTES = Long.BYTES + Integer.BYTES;

    private final int runBytes;
    private final LongSupplier freeBytes;
    private final BooleanSupplier crowded;
    private final Opener opener;
    private ByteBuffer unwritten = ByteBuffer.allocate(0);
    private @Nullable FileChannel file;
    private long written;
    private boolean full;
    private boolean refused;

    /** @param runBytes what is worth writing out, at most {@link #RUN_BYTES} */
    BatchSpool(int runBytes, LongSupplier freeBytes, BooleanSupplier crowded, Opener opener) {
        this.runBytes = runBytes;
        this.freeBytes = freeBytes;
        this.crowded = crowded;
        this.opener = opener;
    }

    boolean isFull() {
        return full;
    }

    /** Gives the disk back. Every run must be empty, or of no more use. */
    void clear() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a local file", e);
        }
        file = null;
        unwritten.clear();
        written = 0;
        full = false;
        refused = false;
    }

    /** Returns false if the disk takes nothing more. What it could not take stays in the heap. */
    private boolean makeRoom(int bytes) {
        if (unwritten.capacity() == 0) {
            unwritten = ByteBuffer.allocate(LINK_BYTES + RUN_BYTES);
        }
        if (!refused && unwritten.remaining() < bytes) {
            try {
                file = file == null ? opener.open() : file;
                LocalFiles.append(file, unwritten.duplicate().flip());
                written += unwritten.position();
                unwritten.clear();
                // Files on their way to S3 need the same disk, and cannot do without.
                full = written >= Math.min(MAX_BYTES, freeBytes.getAsLong() / 4);
            } catch (IOException e) {
                refused = true;
                OperatorLog.warn("cannot gather small batches in java.io.tmpdir: " + FailureText.of(e)
                        + "; many topics then cost more CPU");
            }
        }
        return !refused;
    }

    private void read(long position, ByteBuffer into) throws IOException {
        if (position >= written) {
            into.put(unwritten.array(), (int) (position - written), into.remaining());
        }
        while (into.hasRemaining()) {
            if (requireNonNull(file).read(into, position + into.position()) < 0) {
                throw new EOFException("a file in java.io.tmpdir has been cut short");
            }
        }
    }

    interface Opener {
        FileChannel open() throws IOException;
    }

    /** The batches of one partition that wait. */
    final class Run {
        private final int partition;
        private final CRC32C checksum = new CRC32C();
        private long firstOffset;
        private int count;
        private int length;
        private long lastPosition;
        private int lastLength;

        Run(int partition) {
            this.partition = partition;
        }

        /** If this returns false, the caller is to {@link #take} the rest and write this after them. */
        boolean offer(Batch batch) {
            boolean follows = count == 0 ? crowded.getAsBoolean() : batch.firstOffset() == firstOffset + count;
            if (!follows || batch.length() >= runBytes - length || !makeRoom(LINK_BYTES + batch.length())) {
                return false;
            }
            long position = written + unwritten.position();
            unwritten.putLong(lastPosition).putInt(lastLength).put(batch.bytes(), batch.start(), batch.length());
            checksum.update(batch.bytes(), batch.start(), batch.length());
            firstOffset = batch.firstOffset() - count;
            count += batch.count();
            length += batch.length();
            lastPosition = position;
            lastLength = batch.length();
            return true;
        }

        /** All as one batch, or null if there are none. */
        @Nullable
        Batch take() throws IOException {
            if (count == 0) {
                return null;
            }
            byte[] bytes = new byte[LINK_BYTES + length];
            // From the last, so that each link lands where the batch before is read next.
            int end = length;
            while (lastLength > 0 && lastLength <= end && lastPosition >= 0) {
                end -= lastLength;
                ByteBuffer record =
                        ByteBuffer.wrap(bytes, end, LINK_BYTES + lastLength).slice();
                read(lastPosition, record);
                lastPosition = record.getLong(0);
                lastLength = record.getInt(Long.BYTES);
            }
            long expected = checksum.getValue();
            checksum.reset();
            checksum.update(bytes, LINK_BYTES, length);
            if (checksum.getValue() != expected) {
                throw new IOException("a file in java.io.tmpdir does not hold what was written to it");
            }
            Batch all = new Batch(partition, firstOffset, count, bytes, LINK_BYTES, length);
            checksum.reset();
            count = 0;
            length = 0;
            lastLength = 0;
            return all;
        }
    }
}
