package io.weir.server.kafka;

import io.grpc.netty.shaded.io.netty.buffer.ByteBuf;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.weir.lake.error.FailureText;
import io.weir.lake.memory.MemoryPool;
import io.weir.server.kafka.protocol.KafkaRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.requests.ResponseHeader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's connection. It starts requests in order, and answers in order. Only its own thread touches it. */
final class KafkaConnection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaConnection.class);
    private static final int MAX_UNANSWERED = 64;
    private static final int BYTES_BEFORE_LOGIN = 16 << 10;
    private static final Duration LOGIN_TIMEOUT = Duration.ofSeconds(10);

    /** For a request to arrive, or a response to be taken, while it holds memory. */
    private static final Duration TRANSFER_TIMEOUT = Duration.ofSeconds(30);

    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(10);

    private final Channel channel;
    private final KafkaSession session;
    private final RequestDispatcher dispatcher;
    private final RequestReader reader;
    private final Deque<Exchange> unanswered = new ArrayDeque<>();

    /** When each response that the socket has not taken yet was written. */
    private final Deque<Long> sending = new ArrayDeque<>();

    private final long openedNanos = System.nanoTime();
    private long activeNanos = openedNanos;
    private @Nullable Parsed next;
    private boolean ending;

    KafkaConnection(Channel channel, KafkaSession session, RequestDispatcher dispatcher, KafkaBackend backend) {
        this.channel = channel;
        this.session = session;
        this.dispatcher = dispatcher;
        this.reader = new RequestReader(
                backend.lake().memory(),
                () -> session.caller().isPresent() ? backend.limits().requestBytes() : BYTES_BEFORE_LOGIN,
                this::advanceSoon);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        reader.add((ByteBuf) bytes);
        advance();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        advanceSoon();
    }

    /** What has arrived whole is still carried out, since a producer with no acks need not wait. */
    @Override
    public void channelInactive(ChannelHandlerContext context) {
        session.disconnected();
        advance();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        abort(failure instanceof IOException ? null : FailureText.of(failure));
    }

    private void advanceSoon() {
        channel.eventLoop().execute(this::advance);
    }

    private void advance() {
        try {
            do {
                sendAnswers();
            } while (startNext());
        } catch (RuntimeException | OutOfMemoryError e) {
            abort(FailureText.of(e instanceof CompletionException && e.getCause() != null ? e.getCause() : e));
        }
        ending |= session.isRefused() || (!channel.isActive() && next == null && !reader.awaitsMemory());
        if (ending) {
            reader.close();
            if (next != null) {
                next.charge().close();
                next = null;
            }
            if (unanswered.isEmpty() && sending.isEmpty()) {
                var unused = channel.close();
            }
        }
        channel.config().setAutoRead(!ending && reader.wantsMore());
    }

    private boolean startNext() {
        if (ending || session.isRefused()) {
            return false;
        }
        if (next == null) {
            RequestReader.Received received = reader.next();
            if (received == null) {
                return false;
            }
            activeNanos = System.nanoTime();
            next = parse(received);
            return true;
        }
        Exchange last = unanswered.peekLast();
        boolean hasTurn = last == null
                || (last.reply().taken().isDone()
                        && RequestDispatcher.isPipelined(last.request().api())
                        && RequestDispatcher.isPipelined(next.request().api())
                        && unanswered.size() < MAX_UNANSWERED);
        if (!hasTurn || (channel.isActive() && !channel.isWritable())) {
            return false;
        }
        Reply reply = dispatcher.dispatch(next.request(), session, channel.eventLoop());
        unanswered.add(new Exchange(next.request(), next.charge(), reply));
        next = null;
        var unused = reply.taken().thenRun(this::advanceSoon);
        var unusedToo = reply.response().whenComplete((response, failure) -> advanceSoon());
        return true;
    }

    private @Nullable Parsed parse(RequestReader.Received received) {
        try {
            if (session.expectsBarePassword()) {
                received.charge().close();
                if (session.logIn(received.bytes())) {
                    write(channel.alloc().ioBuffer().writeInt(0), () -> {});
                }
                return null;
            }
            KafkaRequest request = KafkaRequest.parse(received.bytes());
            received.charge().resize(request.heapBytes());
            return new Parsed(request, received.charge());
        } catch (RuntimeException | OutOfMemoryError e) {
            received.charge().close();
            throw e;
        }
    }

    private void sendAnswers() {
        while (!unanswered.isEmpty() && unanswered.element().reply().response().isDone()) {
            Exchange exchange = unanswered.element();
            ApiMessage response = exchange.reply().response().join();
            if (exchange.request().body().data() instanceof ProduceRequestData produce && produce.acks() == 0) {
                checkStored((ProduceResponseData) response);
            } else {
                write(encode(exchange.request(), response), exchange.reply().release());
            }
            unanswered.remove().charge().close();
        }
    }

    /** To close the connection is the only way to tell a producer that wants no answer. */
    private static void checkStored(ProduceResponseData response) {
        response.responses()
                .forEach(topic -> topic.partitionResponses().forEach(part -> {
                    if (part.errorCode() != 0) {
                        throw new ApiException(
                                "a batch with acks=0 was refused with " + Errors.forCode(part.errorCode()));
                    }
                }));
    }

    private ByteBuf encode(KafkaRequest request, ApiMessage response) {
        ResponseHeader header = request.header().toResponseHeader();
        ObjectSerializationCache cache = new ObjectSerializationCache();
        int size = header.data().size(cache, header.headerVersion()) + response.size(cache, request.version());
        ByteBuf bytes = channel.alloc().ioBuffer(Integer.BYTES + size).writeInt(size);
        try {
            ByteBufferAccessor out = new ByteBufferAccessor(bytes.nioBuffer(Integer.BYTES, size));
            header.data().write(out, cache, header.headerVersion());
            response.write(out, cache, request.version());
            return bytes.writerIndex(Integer.BYTES + size);
        } catch (RuntimeException e) {
            bytes.release();
            throw e;
        }
    }

    private void write(ByteBuf bytes, Runnable release) {
        activeNanos = System.nanoTime();
        sending.add(activeNanos);
        var unused = channel.writeAndFlush(bytes).addListener(sent -> {
            sending.remove();
            release.run();
            if (ending) {
                advanceSoon();
            }
        });
    }

    /** Call it every few seconds. */
    void checkDeadlines() {
        long now = System.nanoTime();
        if (session.caller().isEmpty() && now - openedNanos > LOGIN_TIMEOUT.toNanos()) {
            abort("it has not logged in, or its token is no longer valid");
        } else if (reader.readingFor().compareTo(TRANSFER_TIMEOUT) > 0
                || (!sending.isEmpty() && now - sending.element() > TRANSFER_TIMEOUT.toNanos())) {
            abort("a request or a response has been under way for " + TRANSFER_TIMEOUT.toSeconds() + " s");
        } else if (unanswered.isEmpty() && now - activeNanos > IDLE_TIMEOUT.toNanos()) {
            abort(null);
        }
    }

    /** Starts no more requests, gives the acks that are due, and closes. */
    void drain() {
        ending = true;
        session.disconnected();
        advance();
    }

    private void abort(@Nullable String why) {
        if (why != null && !ending) {
            LOG.warn("Closing the connection of Kafka client {}: {}", session.clientHost, why);
        }
        ending = true;
        unanswered.forEach(exchange -> {
            var unused = exchange.reply().response().whenComplete((response, failure) -> {
                exchange.charge().close();
                exchange.reply().release().run();
            });
        });
        unanswered.clear();
        var unused = channel.close();
        advanceSoon();
    }

    private record Parsed(KafkaRequest request, MemoryPool.Charge charge) {}

    private record Exchange(KafkaRequest request, MemoryPool.Charge charge, Reply reply) {}
}
