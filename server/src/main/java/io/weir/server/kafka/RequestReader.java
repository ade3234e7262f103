package io.weir.server.kafka;

import io.grpc.netty.shaded.io.netty.buffer.ByteBuf;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.memory.MemoryPool;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/** Cuts what a connection receives into requests. Each is read only once its memory is charged. One thread uses it. */
final class RequestReader {
    /** Beyond this much that no request has room for yet, the socket is not read. */
    private static final int UNREAD_BYTES = 16 << 10;

    private final MemoryBudget budget;
    private final IntSupplier maxBytes;
    private final Runnable onRoom;
    private final Deque<ByteBuf> unread = new ArrayDeque<>();
    private final ByteBuffer size = ByteBuffer.allocate(Integer.BYTES);
    private long unreadBytes;
    private @Nullable Reservation reserved;
    private @Nullable ByteBuffer body;
    private long startedNanos;

    /** @param onRoom is run, on any thread, when a request that had to wait for memory can be read */
    RequestReader(MemoryBudget budget, IntSupplier maxBytes, Runnable onRoom) {
        this.budget = budget;
        this.maxBytes = maxBytes;
        this.onRoom = onRoom;
    }

    void add(ByteBuf bytes) {
        unread.add(bytes);
        unreadBytes += bytes.readableBytes();
    }

    /** The next request, if all of it is there. Its charge is then the caller's. */
    @Nullable
    Received next() {
        if (reserved == null && fill(size)) {
            int bytes = size.getInt(0);
            if (bytes < 1 || bytes > maxBytes.getAsInt()) {
                throw new InvalidRequestException(
                        "a request has " + bytes + " bytes, and may have " + maxBytes.getAsInt()
                                + "; it is over limits.request, or the two ends do not agree on TLS and SASL");
            }
            MemoryPool.Charge charge = budget.kafkaRequests(bytes).charge();
            reserved = new Reservation(charge, charge.reserve(bytes));
            if (!reserved.granted().isDone()) {
                var unused = reserved.granted().thenRun(onRoom);
            }
        }
        if (reserved == null || !reserved.granted().isDone()) {
            return null;
        }
        if (body == null) {
            body = ByteBuffer.allocate(size.getInt(0));
            startedNanos = System.nanoTime();
        }
        if (!fill(body)) {
            return null;
        }
        Received received = new Received(body.array(), reserved.charge());
        size.clear();
        reserved = null;
        body = null;
        return received;
    }

    private boolean fill(ByteBuffer target) {
        while (target.hasRemaining() && !unread.isEmpty()) {
            ByteBuf first = unread.element();
            int count = Math.min(target.remaining(), first.readableBytes());
            first.readBytes(target.array(), target.position(), count);
            target.position(target.position() + count);
            unreadBytes -= count;
            if (!first.isReadable()) {
                unread.remove().release();
            }
        }
        return !target.hasRemaining();
    }

    boolean wantsMore() {
        return unreadBytes < UNREAD_BYTES;
    }

    boolean awaitsMemory() {
        return reserved != null && body == null;
    }

    /** For how long a request has held its memory without being whole. */
    Duration readingFor() {
        return body == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - startedNanos);
    }

    void close() {
        if (reserved != null) {
            reserved.granted().cancel(false);
            reserved.charge().close();
            reserved = null;
            body = null;
        }
        unread.forEach(ByteBuf::release);
        unread.clear();
    }

    private record Reservation(MemoryPool.Charge charge, CompletableFuture<?> granted) {}

    /** A request, without the size in front. */
    record Received(byte[] bytes, MemoryPool.Charge charge) {}
}
