package io.weir.server.kafka;

import com.google.protobuf.UnsafeByteOperations;
import io.weir.api.relay.AppendRecordsRequest;
import io.weir.api.relay.AppendRecordsResponse;
import io.weir.api.relay.RecordServiceGrpc;
import io.weir.lake.store.Futures;
import io.weir.server.auth.Authenticator;
import io.weir.server.kafka.protocol.KafkaRequest;
import io.weir.server.kafka.protocol.RecordBatchDecoder;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Passes each topic's batches to its owner. Whatever {@code acks} says, an answer means that they are durable. */
final class ProduceApi {
    static final String NO_TRANSACTIONS =
            "Weir does not support transactions; leave out transactional.id, and use idempotence";

    private static final int MIN_TIMEOUT_MILLIS = 1000;
    private static final int MAX_TIMEOUT_MILLIS = 120_000;

    private final RecordServiceGrpc.RecordServiceStub owners;
    private final SecureRandom random = new SecureRandom();

    ProduceApi(RecordServiceGrpc.RecordServiceStub owners) {
        this.owners = owners;
    }

    /** An id is 63 random bits, so that doors need not agree on anything. */
    ApiMessage initProducerId(KafkaRequest request, Authenticator.Caller caller) {
        if (request.data(InitProducerIdRequestData.class).transactionalId() != null) {
            return request.failing(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
        }
        return caller.token().publish().isEmpty()
                ? request.failing(Errors.CLUSTER_AUTHORIZATION_FAILED)
                : new InitProducerIdResponseData().setProducerId(random.nextLong() >>> 1);
    }

    Reply produce(KafkaRequest request, KafkaSession session, Authenticator.Caller caller) {
        ProduceRequestData data = request.data(ProduceRequestData.class);
        if (data.acks() < -1 || data.acks() > 1) {
            return Reply.of(request.failing(Errors.INVALID_REQUIRED_ACKS));
        }
        RecordServiceGrpc.RecordServiceStub stub = owners.withDeadlineAfter(
                Math.min(MAX_TIMEOUT_MILLIS, Math.max(MIN_TIMEOUT_MILLIS, data.timeoutMs())), TimeUnit.MILLISECONDS);
        List<CompletableFuture<?>> taken = new ArrayList<>();
        List<CompletableFuture<TopicProduceResponse>> topics = new ArrayList<>();
        for (TopicProduceData topic : data.topicData()) {
            RelayCall<AppendRecordsResponse> call =
                    RelayCall.start(session.context(caller), stub::appendRecords, relayed(topic, session));
            taken.add(call.taken);
            topics.add(call.last.handle((response, failure) ->
                    answer(topic, failure == null ? response : failed(topic, failure), session)));
        }
        return new Reply(
                CompletableFuture.allOf(taken.toArray(CompletableFuture<?>[]::new)),
                Futures.all(topics)
                        .thenApply(all -> new ProduceResponseData()
                                .setResponses(new ProduceResponseData.TopicProduceResponseCollection(all))),
                () -> {});
    }

    private static AppendRecordsRequest relayed(TopicProduceData topic, KafkaSession session) {
        AppendRecordsRequest.Builder request = AppendRecordsRequest.newBuilder().setTopic(topic.name());
        for (PartitionProduceData part : topic.partitionData()) {
            request.addParts(AppendRecordsRequest.Part.newBuilder()
                    .setPartition(part.index())
                    .setRecords(UnsafeByteOperations.unsafeWrap(bytesOf(part)))
                    .setOvertakes(idempotent(part)
                            .filter(batch -> session.unconfirmed.sent(topic.name(), part.index(), batch))
                            .isPresent()));
        }
        return request.build();
    }

    private static ByteBuffer bytesOf(PartitionProduceData part) {
        return (part.records() instanceof MemoryRecords records ? records : MemoryRecords.EMPTY).buffer();
    }

    private static Optional<DefaultRecordBatch> idempotent(PartitionProduceData part) {
        return RecordBatchDecoder.peek(bytesOf(part)).filter(DefaultRecordBatch::hasProducerId);
    }

    /** Of the errors that clients retry, only a time-out tells them all that the batch may have been stored. */
    private static AppendRecordsResponse failed(TopicProduceData topic, Throwable failure) {
        AppendRecordsResponse.Part part = AppendRecordsResponse.Part.newBuilder()
                .setError(RelayCall.error(failure, Errors.REQUEST_TIMED_OUT).code())
                .setMessage(RelayCall.cause(failure))
                .setOffset(-1)
                .setEarliest(-1)
                .build();
        return AppendRecordsResponse.newBuilder()
                .addAllParts(Collections.nCopies(topic.partitionData().size(), part))
                .build();
    }

    private static TopicProduceResponse answer(
            TopicProduceData topic, AppendRecordsResponse response, KafkaSession session) {
        TopicProduceResponse answer = new TopicProduceResponse().setName(topic.name());
        for (int index = 0; index < response.getPartsCount(); index++) {
            PartitionProduceData sent = topic.partitionData().get(index);
            AppendRecordsResponse.Part verdict = response.getParts(index);
            PartitionProduceResponse part = new PartitionProduceResponse()
                    .setIndex(sent.index())
                    .setErrorCode((short) verdict.getError())
                    .setBaseOffset(verdict.getOffset())
                    .setLogStartOffset(verdict.getEarliest());
            if (verdict.getError() == 0) {
                idempotent(sent).ifPresent(batch -> session.unconfirmed.stored(topic.name(), sent.index(), batch));
            } else {
                part.setErrorMessage(verdict.getMessage());
                new TreeMap<>(verdict.getRefusedMap())
                        .forEach((record, reason) -> part.recordErrors()
                                .add(new ProduceResponseData.BatchIndexAndErrorMessage()
                                        .setBatchIndex(record)
                                        .setBatchIndexErrorMessage(reason)));
            }
            answer.partitionResponses().add(part);
        }
        return answer;
    }
}
