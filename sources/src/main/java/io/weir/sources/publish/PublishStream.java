package io.weir.sources.publish;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishResponse;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.ProducerReceipts;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.publish.RequestRunner.Taken;
import io.weir.views.PublishValidator;
import io.weir.views.Tables;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * One Publish call at its topic's owner. It asks for the next batch only while the window has room and the publisher
 * reads its acks. After any failure it takes no further batch, so a producer's sequence never gets a gap.
 */
final class PublishStream extends ServerCall.Listener<RawPublishRequest> {
    private static final int MAX_PRODUCER_BYTES = 256;
    private static final Duration MEMORY_TIMEOUT = Duration.ofSeconds(10);

    private final ServerCall<RawPublishRequest, PublishResponse> call;
    private final PublishContext publishing;
    private final Deque<CompletableFuture<PublishResponse>> unanswered = new ArrayDeque<>();
    private volatile @Nullable Opened opened;
    private boolean requested;
    private boolean halfClosed;
    private volatile boolean ended;

    PublishStream(ServerCall<RawPublishRequest, PublishResponse> call, PublishContext publishing) {
        this.call = call;
        this.publishing = publishing;
        call.sendHeaders(new Metadata());
        advance();
    }

    @Override
    public void onMessage(RawPublishRequest request) {
        if (ended) {
            return;
        }
        Opened stream = opened;
        CompletableFuture<Taken<PublishResponse>> taken =
                stream == null ? openLater(request) : publish(request, stream);
        CompletableFuture<PublishResponse> response = taken.thenCompose(Taken::answer);
        synchronized (this) {
            unanswered.add(response);
        }
        // A refusal waits its turn behind the acks that are due, and nothing more is asked for.
        var unused = taken.thenRun(this::takeNext);
        var unusedToo = response.whenComplete((answer, failure) -> advance());
    }

    private synchronized void takeNext() {
        requested = false;
        advance();
    }

    private CompletableFuture<Taken<PublishResponse>> openLater(RawPublishRequest request) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return new Taken<>(open(request.open()));
                    } catch (RefusedException e) {
                        throw new CompletionException(e);
                    }
                },
                publishing.lookups());
    }

    private CompletableFuture<PublishResponse> open(OpenPublish open) throws RefusedException {
        if (open.getProducerIdBytes().size() > MAX_PRODUCER_BYTES) {
            throw new RefusedException(
                    RefusedException.Reason.INVALID, "producer_id has more than " + MAX_PRODUCER_BYTES + " bytes");
        }
        TopicOwner owner = publishing.ownerWithLatestDefinition(open.getTopic());
        TopicDefinition definition = owner.definition();
        String producer = open.getProducerId().isEmpty() ? null : "producer:" + open.getProducerId();
        String keyPath = open.getKeyPath().isEmpty() ? null : open.getKeyPath();
        opened = new Opened(owner, producer, keyPath, definition, publishing.validator(owner, definition, keyPath));
        PublishOpened.Builder terms = PublishOpened.newBuilder()
                .setPartitions(definition.partitions())
                .setWindow(ProducerReceipts.WINDOW)
                .setMaxMessageBytes(publishing.limits().messageBytes())
                .setMaxRequestBytes(publishing.limits().requestBytes())
                .setMaxRequestMessages(publishing.limits().requestMessages())
                .setAllowNan(definition.inputOrDefault().allowNan())
                .addAllNamesRead(Tables.namesRead(definition, keyPath))
                .setJson(definition.payloadFormat().isText());
        return owner.nextSequence(producer == null ? "" : producer)
                .thenApply(next -> PublishResponse.newBuilder()
                        .setOpened(terms.setNextSequence(next))
                        .build());
    }

    private CompletableFuture<Taken<PublishResponse>> publish(RawPublishRequest request, Opened stream) {
        int size = request.size();
        if (size > publishing.limits().requestBytes()) {
            return CompletableFuture.failedFuture(publishing.requestTooLarge());
        }
        return publishing.runner().run(5L * size / 2 + 1, MEMORY_TIMEOUT, (charge, bytes) -> {
            if (ended) {
                throw new RefusedException(RefusedException.Reason.UNAVAILABLE, "the stream has ended");
            }
            TopicDefinition definition = stream.owner().definition();
            PublishValidator validator = stream.validator();
            if (definition.number() != stream.definition().number()) {
                validator = publishing.validator(stream.owner(), definition, stream.keyPath());
                opened = new Opened(stream.owner(), stream.producer(), stream.keyPath(), definition, validator);
            }
            PublishBatchBuilder batchBuilder =
                    new PublishBatchBuilder(validator, publishing.limits(), definition.partitions(), size, charge);
            long firstSequence = request.readBatch(batchBuilder);
            request.release();
            return batchBuilder
                    .append(stream.owner(), stream.producer(), firstSequence)
                    .thenApply(ack -> PublishResponse.newBuilder().setAck(ack).build());
        });
    }

    /** Sends the answers that are due, in order, and then ends the call or asks for more. */
    private synchronized void advance() {
        while (!ended && !unanswered.isEmpty() && unanswered.element().isDone()) {
            try {
                call.sendMessage(unanswered.remove().join());
            } catch (CompletionException e) {
                end(GrpcStatuses.of(RefusedException.of(e)));
            }
        }
        if (ended) {
            return;
        }
        if (halfClosed && unanswered.isEmpty()) {
            end(Status.OK);
        } else if (!requested && unanswered.size() < ProducerReceipts.WINDOW && (opened == null || call.isReady())) {
            requested = true;
            call.request(1);
        }
    }

    private void end(Status status) {
        ended = true;
        call.close(status, new Metadata());
    }

    @Override
    public void onReady() {
        advance();
    }

    @Override
    public synchronized void onHalfClose() {
        halfClosed = true;
        advance();
    }

    @Override
    public void onCancel() {
        ended = true;
    }

    private record Opened(
            TopicOwner owner,
            @Nullable String producer,
            @Nullable String keyPath,
            TopicDefinition definition,
            PublishValidator validator) {}
}
