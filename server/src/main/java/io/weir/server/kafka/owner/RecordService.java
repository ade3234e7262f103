package io.weir.server.kafka.owner;

import com.google.common.collect.Maps;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Context;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.AppendRecordsRequest;
import io.weir.api.relay.AppendRecordsResponse;
import io.weir.api.relay.AwaitRecordsRequest;
import io.weir.api.relay.AwaitRecordsResponse;
import io.weir.api.relay.FindOffsetsRequest;
import io.weir.api.relay.FindOffsetsResponse;
import io.weir.api.relay.ReadRecordsRequest;
import io.weir.api.relay.ReadRecordsResponse;
import io.weir.api.relay.RecordServiceGrpc;
import io.weir.lake.history.History;
import io.weir.lake.history.TimestampSearch;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.kafka.protocol.RecordBatchEncoder;
import io.weir.server.kafka.protocol.RelayAnswers;
import io.weir.sinks.delivery.DeliveryService;
import io.weir.sinks.delivery.PartitionReader;
import io.weir.sources.publish.PublishContext;
import io.weir.views.PublishValidator;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Appends and reads the records of the topics that this JVM owns. */
public final class RecordService extends RecordServiceGrpc.RecordServiceImplBase {
    private static final Duration MEMORY_TIMEOUT = Duration.ofSeconds(10);

    private final PublishContext publishing;
    private final DeliveryService deliveries;

    /** To make one compiles the topic's schema, so one for each owner is kept for the next request. */
    private final Map<TopicOwner, IdleValidator> validators = Collections.synchronizedMap(new WeakHashMap<>());

    public RecordService(PublishContext publishing, DeliveryService deliveries) {
        this.publishing = publishing;
        this.deliveries = deliveries;
    }

    @Override
    public void appendRecords(AppendRecordsRequest request, StreamObserver<AppendRecordsResponse> responses) {
        Context call = Context.current();
        long bytes = request.getPartsList().stream()
                .mapToLong(part -> part.getRecords().size())
                .sum();
        RelayAnswers.send(
                responses,
                () -> publishing
                        .runner()
                        .run(5 * bytes + 1, MEMORY_TIMEOUT, (charge, charged) -> {
                            if (call.isCancelled()) {
                                throw new RefusedException(
                                        RefusedException.Reason.UNAVAILABLE, "the request has timed out");
                            }
                            return append(request, charge);
                        })
                        .thenCompose(taken -> {
                            responses.onNext(AppendRecordsResponse.getDefaultInstance());
                            return taken.answer();
                        }));
    }

    private CompletableFuture<AppendRecordsResponse> append(AppendRecordsRequest request, MemoryPool.Charge charge)
            throws RefusedException {
        TopicOwner owner = publishing.owner(request.getTopic());
        TopicDefinition definition = owner.definition();
        IdleValidator idle = validators.remove(owner);
        PublishValidator validator = idle != null && idle.definition() == definition.number()
                ? idle.validator()
                : publishing.validator(owner, definition, null).keepingKeys();
        AppendBuilder builder = new AppendBuilder(definition, validator, publishing.limits(), charge);
        request.getPartsList().forEach(builder::add);
        CompletableFuture<AppendRecordsResponse> response =
                builder.append(owner, publishing.lake().inventory(request.getTopic()));
        validators.put(owner, new IdleValidator(definition.number(), validator));
        return response;
    }

    @Override
    public void readRecords(ReadRecordsRequest request, StreamObserver<ReadRecordsResponse> response) {
        RelayAnswers.send(
                response,
                () -> deliveries.reader(request.getTopic()).thenCompose(reader -> {
                    List<PartitionReader.Wanted> wanted = request.getPartsList().stream()
                            .filter(part -> has(reader, part.getPartition()))
                            .map(part -> new PartitionReader.Wanted(
                                    part.getPartition(), part.getOffset(), part.getMaxBytes()))
                            .toList();
                    return reader.read(wanted, request.getMaxBytes(), request.getAtLeastOne())
                            .thenApply(parts -> {
                                Iterator<PartitionReader.Part> found = parts.iterator();
                                ReadRecordsResponse.Builder all = ReadRecordsResponse.newBuilder();
                                request.getPartsList()
                                        .forEach(part -> all.addParts(
                                                has(reader, part.getPartition())
                                                        ? encode(found.next())
                                                        : failed(Errors.UNKNOWN_TOPIC_OR_PARTITION)));
                                return all.build();
                            });
                }));
    }

    private static boolean has(PartitionReader reader, int partition) {
        return partition >= 0 && partition < reader.partitions();
    }

    private static ReadRecordsResponse.Part.Builder encode(PartitionReader.Part part) {
        if (!part.inRange()) {
            return failed(Errors.OFFSET_OUT_OF_RANGE);
        }
        ReadRecordsResponse.Part.Builder encoded = ReadRecordsResponse.Part.newBuilder()
                .setEarliest(part.earliest())
                .setEnd(part.end());
        List<Batch> batches = part.batches();
        return batches.isEmpty()
                ? encoded
                : encoded.setRecords(UnsafeByteOperations.unsafeWrap(RecordBatchEncoder.encode(batches)))
                        .setNext(batches.get(batches.size() - 1).nextOffset());
    }

    private static ReadRecordsResponse.Part.Builder failed(Errors error) {
        return ReadRecordsResponse.Part.newBuilder()
                .setError(error.code())
                .setEarliest(-1)
                .setEnd(-1);
    }

    @Override
    public void awaitRecords(AwaitRecordsRequest request, StreamObserver<AwaitRecordsResponse> response) {
        Context call = Context.current();
        RelayAnswers.send(
                response,
                () -> deliveries
                        .reader(request.getTopic())
                        .thenCompose(reader -> {
                            CompletableFuture<Boolean> arrival = reader.await(
                                    Maps.filterKeys(request.getOffsetsMap(), partition -> has(reader, partition)));
                            call.addListener(ended -> arrival.complete(false), Runnable::run);
                            return arrival;
                        })
                        .thenApply(arrived -> AwaitRecordsResponse.getDefaultInstance()));
    }

    @Override
    public void findOffsets(FindOffsetsRequest request, StreamObserver<FindOffsetsResponse> response) {
        RelayAnswers.send(
                response,
                () -> deliveries
                        .reader(request.getTopic())
                        .thenCompose(reader -> reader.search(history -> find(
                                history,
                                Maps.filterKeys(request.getTimestampsMap(), partition -> has(reader, partition))))));
    }

    private static FindOffsetsResponse find(History history, Map<Integer, Long> timestamps) throws IOException {
        long[] earliest =
                timestamps.containsValue(ListOffsetsRequest.EARLIEST_TIMESTAMP) ? history.earliest() : new long[0];
        FindOffsetsResponse.Builder all = FindOffsetsResponse.newBuilder();
        for (Map.Entry<Integer, Long> part : timestamps.entrySet()) {
            FindOffsetsResponse.Found.Builder found =
                    FindOffsetsResponse.Found.newBuilder().setOffset(-1).setTimestamp(-1);
            if (part.getValue() == ListOffsetsRequest.EARLIEST_TIMESTAMP) {
                found.setOffset(earliest[part.getKey()]);
            } else if (part.getValue() == ListOffsetsRequest.LATEST_TIMESTAMP) {
                found.setOffset(history.head().nextOffsets()[part.getKey()]);
            } else {
                new TimestampSearch(history, part.getKey(), part.getValue())
                        .run()
                        .ifPresent(record -> found.setOffset(record.offset()).setTimestamp(record.timestampMillis()));
            }
            all.putPartitions(part.getKey(), found.build());
        }
        return all.build();
    }

    private record IdleValidator(int definition, PublishValidator validator) {}
}
