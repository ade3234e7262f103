package io.weir.api;

import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.weir.api.v1.AwaitCommitRequest;
import io.weir.api.v1.AwaitCommitResponse;
import io.weir.api.v1.Message;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.api.v1.Rejection;
import io.weir.api.v1.TopicServiceGrpc;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;

/** Keeps the publish protocol's rules in memory, and fails when told to. It rejects the payload {@code bad}. */
final class FaultyServer implements AutoCloseable {
    static final int WINDOW = 4;
    static final int MAX_MESSAGE_BYTES = 1000;
    static final int MAX_REQUEST_BYTES = 4000;
    static final int MAX_REQUEST_MESSAGES = 50;

    final List<String> stored = Collections.synchronizedList(new ArrayList<>());
    final BlockingQueue<PublishBatch> arrived = new LinkedBlockingQueue<>();
    final Queue<Status> commitFailures = new ConcurrentLinkedQueue<>();
    volatile Supplier<Status> onOpen = () -> Status.OK;
    volatile Supplier<Status> beforeStoring = () -> Status.OK;
    volatile Supplier<Status> afterStoring = () -> Status.OK;
    volatile String authorization = "";

    private final Map<String, List<PublishBatch>> producers = new HashMap<>();
    private final List<Runnable> heldAcks = new ArrayList<>();
    private boolean holding;
    private Server server;
    private int port;

    FaultyServer() throws IOException {
        start();
    }

    String address() {
        return "127.0.0.1:" + port;
    }

    void start() throws IOException {
        server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", port))
                .maxInboundMessageSize(MAX_REQUEST_BYTES)
                .addService(new PublisherServiceGrpc.PublisherServiceImplBase() {
                    @Override
                    public StreamObserver<PublishRequest> publish(StreamObserver<PublishResponse> responses) {
                        return new Publishing(responses);
                    }
                })
                .addService(new TopicServiceGrpc.TopicServiceImplBase() {
                    @Override
                    public void awaitCommit(AwaitCommitRequest request, StreamObserver<AwaitCommitResponse> answer) {
                        if (!commitFailures.isEmpty()) {
                            answer.onError(commitFailures.remove().asException());
                            return;
                        }
                        answer.onNext(AwaitCommitResponse.newBuilder()
                                .setCommit(stored.size())
                                .build());
                        answer.onCompleted();
                    }
                })
                .intercept(new ServerInterceptor() {
                    @Override
                    public <Q, A> ServerCall.Listener<Q> interceptCall(
                            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
                        authorization = headers.get(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER));
                        return next.startCall(call, headers);
                    }
                })
                .build()
                .start();
        port = server.getPort();
    }

    synchronized void holdAcks() {
        holding = true;
    }

    synchronized void releaseAcks() {
        holding = false;
        heldAcks.forEach(Runnable::run);
        heldAcks.clear();
    }

    synchronized void dropAcks() {
        holding = false;
        heldAcks.clear();
    }

    @Override
    public void close() throws InterruptedException {
        server.shutdownNow().awaitTermination();
    }

    private final class Publishing implements StreamObserver<PublishRequest> {
        private final StreamObserver<PublishResponse> responses;
        private List<PublishBatch> history;
        private boolean ended;

        Publishing(StreamObserver<PublishResponse> responses) {
            this.responses = responses;
        }

        @Override
        public void onNext(PublishRequest request) {
            synchronized (FaultyServer.this) {
                if (!ended && request.hasOpen() && passes(onOpen.get())) {
                    history = producers.computeIfAbsent(request.getOpen().getProducerId(), id -> new ArrayList<>());
                    responses.onNext(PublishResponse.newBuilder()
                            .setOpened(PublishOpened.newBuilder()
                                    .setWindow(WINDOW)
                                    .setNextSequence(nextSequence())
                                    .setMaxMessageBytes(MAX_MESSAGE_BYTES)
                                    .setMaxRequestBytes(MAX_REQUEST_BYTES)
                                    .setMaxRequestMessages(MAX_REQUEST_MESSAGES))
                            .build());
                } else if (!ended && passes(beforeStoring.get())) {
                    store(request.getBatch());
                }
            }
        }

        private long nextSequence() {
            return history.stream().mapToLong(PublishBatch::getMessagesCount).sum();
        }

        private void store(PublishBatch batch) {
            boolean resend = batch.getFirstSequence() != nextSequence();
            List<PublishBatch> remembered = history.subList(Math.max(0, history.size() - WINDOW), history.size());
            if ((resend && !remembered.contains(batch)) || batch.getMessagesCount() > MAX_REQUEST_MESSAGES) {
                passes(Status.FAILED_PRECONDITION.withDescription("the batch breaks the protocol"));
                return;
            }
            PublishAck.Builder ack = PublishAck.newBuilder()
                    .setFirstSequence(batch.getFirstSequence())
                    .setDuplicate(resend);
            int index = 0;
            for (Message message : batch.getMessagesList()) {
                String payload = message.getPayload().toStringUtf8();
                boolean bad = payload.equals("bad");
                if (bad) {
                    ack.addRejections(Rejection.newBuilder()
                            .setIndex(index)
                            .setField("id")
                            .setReason("is missing"));
                }
                if (!resend) {
                    ack.addPartitions(bad ? -1 : 0).addOffsets(bad ? -1 : stored.size());
                }
                if (!resend && !bad) {
                    stored.add(message.hasKey() ? message.getKey().toStringUtf8() + "=" + payload : payload);
                }
                index++;
            }
            if (!resend) {
                history.add(batch);
            }
            arrived.add(batch);
            if (passes(afterStoring.get())) {
                heldAcks.add(() -> responses.onNext(
                        PublishResponse.newBuilder().setAck(ack).build()));
                if (!holding) {
                    releaseAcks();
                }
            }
        }

        private boolean passes(Status status) {
            if (!status.isOk()) {
                ended = true;
                responses.onError(status.asException());
            }
            return status.isOk();
        }

        @Override
        public void onError(Throwable cancelled) {
            ended = true;
        }

        @Override
        public void onCompleted() {
            responses.onCompleted();
        }
    }
}
