package io.weir.sinks.delivery;

import io.grpc.BindableService;
import io.grpc.Channel;
import io.grpc.Status;
import io.weir.lake.Lake;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.TopicOwner;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Serves the subscribers of the topics that this JVM owns. */
public final class DeliveryService implements AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    private final OwnerLookup owners;
    private final DeliveryResources resources;
    private final Map<String, TopicDelivery> topics = new ConcurrentHashMap<>();
    private boolean closed;

    /** Dead letters are published through {@code weir}, which must reach any topic's owner. */
    public DeliveryService(Lake lake, OwnerLookup owners, Channel weir) {
        this(
                owners,
                new DeliveryResources(
                        lake, weir, DeliveryLimits.forHeap(lake.memory().heapBytes())));
    }

    DeliveryService(OwnerLookup owners, DeliveryResources resources) {
        this.owners = owners;
        this.resources = resources;
    }

    /** Takes a durable batch, without blocking. Batches may repeat, lag or be left out: the lake fills any gap. */
    public void accept(TopicBatch batch) {
        TopicDelivery topic = topics.get(batch.topic());
        if (topic != null) {
            topic.accept(batch);
        }
    }

    /** {@code weir.v1.SubscriberService}. */
    public BindableService service(KafkaGroups kafka) {
        return new SubscriberService(this::topic, kafka);
    }

    public CompletableFuture<PartitionReader> reader(String topic) {
        return topic(topic).thenApply(TopicDelivery::reader);
    }

    /** Forgets a group that has no members. */
    public CompletableFuture<?> dropGroup(String topic, String group) {
        return topic(topic).thenCompose(live -> live.withGroup(group, ConsumerGroup::forget));
    }

    /** Ends the topic's streams and drops all that was read for them. Their clients come back, as after a restart. */
    public CompletableFuture<?> restart(String name) {
        TopicDelivery topic = topics.get(name);
        // It stays until its groups are saved, so that none is loaded before.
        return topic == null
                ? CompletableFuture.completedFuture(true)
                : topic.restart().handle((saved, failure) -> topics.remove(name, topic));
    }

    private CompletableFuture<TopicDelivery> topic(String name) {
        return owners.owner(name).thenApply(this::topicOf);
    }

    private synchronized TopicDelivery topicOf(TopicOwner owner) {
        if (closed) {
            throw Status.UNAVAILABLE.withDescription("Weir is stopping").asRuntimeException();
        }
        String name = owner.definition().name();
        TopicDelivery known = topics.get(name);
        if (known != null && known.epoch() >= owner.epoch()) {
            return known;
        }
        TopicDelivery topic = new TopicDelivery(owner, resources);
        topics.put(name, topic);
        FutureChains.always(owner.ended(), failure -> {
            topics.remove(name, topic);
            topic.abandon();
        });
        return topic;
    }

    /** Ends every stream, and saves the positions in those topics whose owners have not ended yet. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        try {
            CompletableFuture.allOf(
                            topics.values().stream().map(TopicDelivery::stop).toArray(CompletableFuture<?>[]::new))
                    .get(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            OperatorLog.warn("cannot save the position of every group, so some messages will come again: "
                    + FutureChains.status(e).getDescription());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
