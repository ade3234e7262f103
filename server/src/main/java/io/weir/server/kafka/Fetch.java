package io.weir.server.kafka;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.grpc.Context;
import io.weir.api.relay.AwaitRecordsRequest;
import io.weir.api.relay.ReadRecordsRequest;
import io.weir.api.relay.ReadRecordsResponse;
import io.weir.api.relay.RecordServiceGrpc;
import io.weir.lake.memory.MemoryPool;
import io.weir.server.kafka.protocol.KafkaRequest;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * One Fetch request. It reads its topics in turn, and while it has too little, waits for any of them and reads on. It
 * holds no memory for records that have not come. Each step starts when the one before has ended.
 */
final class Fetch {
    /** Whatever the client allows, but for one larger record. */
    private static final int MAX_BYTES = 4 << 20;

    private static final int MAX_WAIT_MILLIS = 30_000;
    private static final int READ_SECONDS = 20;

    private final FetchRequestData request;
    private final RecordServiceGrpc.RecordServiceStub owners;
    private final Context context;
    private final MemoryPool.Charge charge;
    private final Executor loop;
    private final long deadlineNanos;
    private final int maxBytes;
    private final List<Topic> topics;
    private final CompletableFuture<FetchResponseData> response = new CompletableFuture<>();
    private int bytes;
    private boolean cutShort;

    private Fetch(
            FetchRequestData request,
            RecordServiceGrpc.RecordServiceStub owners,
            Context context,
            MemoryPool memory,
            Executor loop) {
        this.request = request;
        this.owners = owners;
        this.context = context;
        this.charge = memory.charge();
        this.loop = loop;
        this.deadlineNanos =
                System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Math.min(MAX_WAIT_MILLIS, request.maxWaitMs()));
        this.topics = request.topics().stream().map(Topic::new).toList();
        long allowed = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .mapToLong(part -> Math.max(0, part.partitionMaxBytes()))
                .sum();
        this.maxBytes = (int) Math.max(0, Math.min(MAX_BYTES, Math.min(allowed, request.maxBytes())));
    }

    /** @param loop the connection's thread */
    static Reply start(
            KafkaRequest request,
            RecordServiceGrpc.RecordServiceStub owners,
            Context context,
            MemoryPool memory,
            Executor loop) {
        FetchRequestData data = request.data(FetchRequestData.class);
        if (data.sessionEpoch() > 0) {
            // No session is ever opened, since the next connection may come to another door.
            return Reply.of(new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
        }
        Fetch fetch = new Fetch(data, owners, context, memory, loop);
        fetch.round(fetch.topics);
        return new Reply(fetch.response, fetch.response, fetch.charge::close);
    }

    private void round(List<Topic> some) {
        if (bytes > 0 && !charge.tryRaiseTo(maxBytes)) {
            finish();
        } else {
            after(bytes > 0 ? completedFuture(true) : charge.reserve(maxBytes), () -> read(some.iterator()));
        }
    }

    private void read(Iterator<Topic> rest) {
        if (rest.hasNext()) {
            after(rest.next().read(), () -> read(rest));
            return;
        }
        charge.resize(bytes);
        if (bytes >= Math.min(request.minBytes(), Math.max(1, maxBytes))
                || cutShort
                || topics.isEmpty()
                || deadlineNanos - System.nanoTime() <= 0) {
            finish();
        } else {
            await();
        }
    }

    private void await() {
        Context.CancellableContext waiting = context.withCancellation();
        List<Topic> arrived = new CopyOnWriteArrayList<>();
        CompletableFuture<Boolean> any = new CompletableFuture<>();
        // A topic that cannot be reached does not end the wait, or its client would ask again at once, for ever.
        for (Topic topic : topics) {
            if (topic.reachable) {
                var unused = RelayCall.start(waiting, owners::awaitRecords, topic.awaited())
                        .last
                        .thenRun(() -> {
                            arrived.add(topic);
                            any.complete(true);
                        });
            }
        }
        waiting.addListener(closed -> any.complete(false), Runnable::run);
        after(any.completeOnTimeout(false, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS), () -> {
            waiting.close();
            if (arrived.isEmpty()) {
                finish();
            } else {
                round(List.copyOf(arrived));
            }
        });
    }

    private void after(CompletableFuture<?> step, Runnable next) {
        var unused = step.thenRunAsync(next, loop).exceptionally(failure -> {
            response.completeExceptionally(failure);
            return null;
        });
    }

    private void finish() {
        response.complete(new FetchResponseData()
                .setResponses(topics.stream().map(Topic::answer).toList()));
    }

    private final class Topic {
        private final String name;
        private final List<Partition> partitions;
        boolean reachable = true;

        Topic(FetchTopic wanted) {
            this.name = wanted.topic();
            this.partitions = wanted.partitions().stream().map(Partition::new).toList();
        }

        CompletableFuture<?> read() {
            ReadRecordsRequest.Builder read = ReadRecordsRequest.newBuilder()
                    .setTopic(name)
                    .setMaxBytes(maxBytes - bytes)
                    .setAtLeastOne(bytes == 0);
            partitions.forEach(part -> read.addParts(part.wanted()));
            return RelayCall.start(
                            context,
                            owners.withDeadlineAfter(READ_SECONDS, TimeUnit.SECONDS)::readRecords,
                            read.build())
                    .last
                    .handle((found, failure) -> {
                        reachable = failure == null;
                        for (int index = 0; index < partitions.size(); index++) {
                            if (failure == null) {
                                partitions.get(index).add(found.getParts(index));
                            } else {
                                partitions.get(index).fail(RelayCall.error(failure, Errors.NOT_LEADER_OR_FOLLOWER));
                            }
                        }
                        return reachable;
                    });
        }

        AwaitRecordsRequest awaited() {
            AwaitRecordsRequest.Builder awaited =
                    AwaitRecordsRequest.newBuilder().setTopic(name);
            partitions.forEach(part -> awaited.putOffsets(part.answer.partitionIndex(), part.next));
            return awaited.build();
        }

        FetchResponseData.FetchableTopicResponse answer() {
            return new FetchResponseData.FetchableTopicResponse()
                    .setTopic(name)
                    .setPartitions(partitions.stream().map(Partition::finish).toList());
        }
    }

    private final class Partition {
        final FetchResponseData.PartitionData answer;
        private final int allowedBytes;
        private ByteString records = ByteString.EMPTY;
        long next;

        Partition(FetchPartition wanted) {
            this.allowedBytes = Math.max(0, wanted.partitionMaxBytes());
            this.next = wanted.fetchOffset();
            this.answer = new FetchResponseData.PartitionData()
                    .setPartitionIndex(wanted.partition())
                    .setAbortedTransactions(
                            request.isolationLevel() == IsolationLevel.READ_COMMITTED.id() ? List.of() : null);
        }

        ReadRecordsRequest.Part.Builder wanted() {
            return ReadRecordsRequest.Part.newBuilder()
                    .setPartition(answer.partitionIndex())
                    .setOffset(next)
                    .setMaxBytes(allowedBytes - records.size());
        }

        void add(ReadRecordsResponse.Part found) {
            if (found.getError() != 0) {
                fail(Errors.forCode((short) found.getError()));
                return;
            }
            if (!found.getRecords().isEmpty()) {
                records = records.concat(found.getRecords());
                // A batch of only blanks is no reason to answer early, or a client that stays before it would spin.
                bytes += found.getRecords().size() > DefaultRecordBatch.RECORD_BATCH_OVERHEAD
                        ? found.getRecords().size()
                        : 0;
                next = found.getNext();
            }
            answer.setHighWatermark(found.getEnd())
                    .setLastStableOffset(found.getEnd())
                    .setLogStartOffset(found.getEarliest());
            cutShort |= next < found.getEnd();
        }

        /** What has been read is given, and the next fetch meets the error again. */
        void fail(Errors error) {
            cutShort |= error != Errors.NOT_LEADER_OR_FOLLOWER && error != Errors.KAFKA_STORAGE_ERROR;
            if (records.isEmpty()) {
                answer.setErrorCode(error.code())
                        .setHighWatermark(-1)
                        .setLastStableOffset(-1)
                        .setLogStartOffset(-1);
            }
        }

        FetchResponseData.PartitionData finish() {
            return answer.setRecords(
                    MemoryRecords.readableRecords(records.asReadOnlyByteBuffer().slice()));
        }
    }
}
