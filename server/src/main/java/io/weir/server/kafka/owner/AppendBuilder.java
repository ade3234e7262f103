package io.weir.server.kafka.owner;

import io.weir.api.relay.AppendRecordsRequest;
import io.weir.api.relay.AppendRecordsResponse;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.log.LogEntry;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.PartitionAppend;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.kafka.protocol.RecordBatchDecoder;
import io.weir.sources.publish.Fingerprint;
import io.weir.sources.publish.RequestRunner;
import io.weir.views.PublishValidator;
import io.weir.views.json.MismatchException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;

/** One topic's part of a Produce request: checked, framed, appended, and then each batch given its verdict. */
final class AppendBuilder {
    /** Of one batch, so that a flood of bad records does not fill the heap or the answer. */
    private static final int MAX_REASONS = 100;

    /** What a frame takes more than its record, if that has no headers. */
    private static final int FRAMING_BYTES = Frames.OVERHEAD + 28;

    private final TopicDefinition topic;
    private final PublishValidator validator;
    private final Limits limits;
    private final MemoryPool.Charge charge;
    private final List<PartitionAppend> appends = new ArrayList<>();

    /** What each part is told unless it is stored. */
    private final List<AppendRecordsResponse.Part.Builder> verdicts = new ArrayList<>();

    private long plainBytes;
    private long framedBytes;
    private long chargedBytes;
    private int messages;

    /** @param charge is raised before it would be passed, or else the request has outgrown it */
    AppendBuilder(TopicDefinition topic, PublishValidator validator, Limits limits, MemoryPool.Charge charge) {
        this.topic = topic;
        this.validator = validator;
        this.limits = limits;
        this.charge = charge;
    }

    void add(AppendRecordsRequest.Part part) {
        AppendRecordsResponse.Part.Builder verdict =
                AppendRecordsResponse.Part.newBuilder().setOffset(-1);
        verdicts.add(verdict);
        try {
            if (part.getPartition() < 0 || part.getPartition() >= topic.partitions()) {
                throw new UnknownTopicOrPartitionException(
                        "topic " + topic.name() + " has partitions 0 to " + (topic.partitions() - 1));
            }
            appends.add(frame(part, verdict));
        } catch (ApiException e) {
            refuse(verdict.clearRefused(), Errors.forException(e), String.valueOf(e.getMessage()));
            appends.add(new PartitionAppend(-1, List.of(), null));
        }
    }

    private PartitionAppend frame(AppendRecordsRequest.Part part, AppendRecordsResponse.Part.Builder verdict) {
        RecordBatchDecoder records = new RecordBatchDecoder(part.getRecords().toByteArray(), this::makeRoom);
        if (records.count() > limits.requestMessages() - messages) {
            throw new RecordTooLargeException("the request has more than " + limits.requestMessages()
                    + " messages, which is limits.request_messages");
        }
        plainBytes += records.remainingBytes();
        messages += records.count();
        DefaultRecordBatch batch = records.batch();
        List<BatchBuilder> builders = new ArrayList<>();
        Fingerprint fingerprint = new Fingerprint();
        MessageSlices message = new MessageSlices();
        for (int index = 0; records.next(message); index++) {
            // Without the timestamp, which some clients take anew for a retry.
            fingerprint.add(message);
            message.setHeaders(records.messageHeaders());
            check(message, index, verdict);
            if (verdict.getError() == 0) {
                framedBytes += Frames.OVERHEAD + message.size();
                makeRoom(0);
                if (builders.isEmpty()
                        || builders.get(builders.size() - 1).length() + Frames.OVERHEAD + message.size()
                                > LogEntry.BATCH_BYTES) {
                    long rest = records.remainingBytes()
                            + (long) FRAMING_BYTES * (records.count() - index)
                            + message.size();
                    builders.add(new BatchBuilder(part.getPartition(), (int) Math.min(rest, LogEntry.BATCH_BYTES)));
                }
                builders.get(builders.size() - 1).add(message);
            }
        }
        // One that is refused now may be a resend of what was stored under an earlier schema.
        return new PartitionAppend(
                part.getPartition(),
                verdict.getError() == 0 ? builders : List.of(),
                batch.hasProducerId()
                        ? new PartitionAppend.Sequence(
                                batch.producerId(),
                                batch.producerEpoch(),
                                batch.baseSequence(),
                                records.count(),
                                fingerprint.value(),
                                part.getOvertakes())
                        : null);
    }

    private void check(MessageSlices message, int index, AppendRecordsResponse.Part.Builder verdict) {
        if (message.size() > limits.messageBytes()) {
            throw new RecordTooLargeException("record " + index + " of the batch has " + message.size()
                    + " bytes, and limits.message is " + limits.messageBytes());
        }
        PublishValidator.Refusal refusal =
                verdict.getError() == 0 || verdict.getRefusedCount() < MAX_REASONS ? validator.check(message) : null;
        if (refusal != null) {
            String reason = refusal.field().isEmpty() ? refusal.reason() : refusal.field() + ": " + refusal.reason();
            if (verdict.getError() == 0) {
                // Most clients show only the code.
                OperatorLog.warn("topic " + topic.name() + " refuses a Kafka producer's records: "
                        + MismatchException.withoutValues(refusal.reason())
                                .replaceAll("\\d+", "N")
                                .replaceAll("\\p{Cc}", "?"));
                refuse(
                        verdict,
                        Errors.INVALID_RECORD,
                        "topic " + topic.name() + " refuses the batch for its record " + index + ": " + reason);
            }
            verdict.putRefused(index, reason);
        }
    }

    /** Frames count twice, for their copy in the log's entry, and so does a batch while it is decompressed. */
    private void makeRoom(int decompressedBytes) {
        if (plainBytes + decompressedBytes > limits.requestBytes()) {
            throw new RecordTooLargeException(limits.requestTooLarge());
        }
        long needed = plainBytes + 2L * decompressedBytes + 2 * framedBytes;
        if (needed > chargedBytes) {
            chargedBytes = needed + needed / 8;
            if (!charge.tryRaiseTo(chargedBytes)) {
                throw new RequestRunner.OutgrownException();
            }
        }
    }

    CompletableFuture<AppendRecordsResponse> append(TopicOwner owner, InventoryTracker inventory)
            throws RefusedException {
        validator.release();
        return owner.appendEach(appends).thenApply(results -> {
            AppendRecordsResponse.Builder response = AppendRecordsResponse.newBuilder();
            for (int index = 0; index < results.size(); index++) {
                AppendRecordsResponse.Part.Builder verdict = verdicts.get(index);
                PartitionAppend append = appends.get(index);
                long earliest = append.partition() < 0 ? -1 : inventory.earliestKnown(append.partition());
                if (results.get(index) instanceof PartitionAppend.Stored stored) {
                    verdict.clear().setOffset(stored.firstOffset());
                    earliest = Math.min(earliest, stored.firstOffset());
                } else if (verdict.getError() == 0) {
                    explain(results.get(index), verdict);
                }
                verdict.setEarliest(earliest);
                response.addParts(verdict);
            }
            return response.build();
        });
    }

    private static void explain(PartitionAppend.Result result, AppendRecordsResponse.Part.Builder verdict) {
        if (result instanceof PartitionAppend.Refused refused) {
            refuse(verdict, Errors.KAFKA_STORAGE_ERROR, FailureText.of(refused.refusal()));
        } else if (result == PartitionAppend.Skipped.OLD_EPOCH) {
            refuse(verdict, Errors.INVALID_PRODUCER_EPOCH, "the producer has gone on to a later epoch");
        } else {
            refuse(
                    verdict,
                    Errors.OUT_OF_ORDER_SEQUENCE_NUMBER,
                    "the batch is neither the producer's next nor one of its latest");
        }
    }

    private static void refuse(AppendRecordsResponse.Part.Builder verdict, Errors error, String message) {
        verdict.setError(error.code()).setMessage(message);
    }
}
