package io.weir.sources.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.api.v1.PublishAck;
import io.weir.api.v1.Rejection;
import io.weir.lake.Limits;
import io.weir.lake.log.LogEntry;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Frames;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.Receipt;
import io.weir.views.PublishValidator;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The messages of one request: checked, framed by partition, appended, and then each given its verdict. */
final class PublishBatchBuilder {
    private static final int REJECTED = -1;

    /** Each different reason is kept for this many messages of a request; a flood of bad ones must not fill the heap. */
    private static final int MAX_REASONS = 10_000;

    private static final PublishValidator.Refusal UNLISTED =
            new PublishValidator.Refusal("", "rejected, like more than " + MAX_REASONS + " others in its batch");
    private static final PublishValidator.Refusal AS_BEFORE =
            new PublishValidator.Refusal("", "rejected when it was first sent");
    private static final PublishValidator.Refusal AS_A_BLANK = new PublishValidator.Refusal(
            "", "a message with only the header " + Blank.HEADER + " would be taken for a lost one");

    /** For a message's line, builder and verdict. */
    private static final int BYTES_PER_MESSAGE = 32;

    /** For a rejection's words, in the answer too. */
    private static final int BYTES_PER_REJECTION = 128;

    private static final AtomicInteger NEXT_KEYLESS_PARTITION = new AtomicInteger();

    private final PublishValidator validator;
    private final MemoryPool.Charge charge;
    private final Limits limits;
    private final int partitions;
    private final int builderBytes;
    private final Fingerprint fingerprint = new Fingerprint();
    private final List<BatchBuilder> builders = new ArrayList<>();
    private final int[] openBuilder;
    private final BitSet rejected = new BitSet();
    private final Map<Integer, PublishValidator.Refusal> refusals = new HashMap<>();
    private int[] builderOfMessage = new int[16];
    private int keylessPartition = -1;
    private int count;
    private int rejections;
    private long framedBytes;
    private long chargedBytes;

    /** @param charge is raised before each message that would pass it, or else the request has outgrown it */
    PublishBatchBuilder(
            PublishValidator validator, Limits limits, int partitions, int expectedBytes, MemoryPool.Charge charge) {
        this.validator = validator;
        this.charge = charge;
        this.limits = limits;
        this.partitions = partitions;
        this.builderBytes = Math.min(LogEntry.BATCH_BYTES, expectedBytes / partitions / 4 * 5);
        this.openBuilder = new int[partitions];
        Arrays.fill(openBuilder, -1);
    }

    /** The next message. It is given the key that its topic finds in it. */
    void add(MessageSlices message) throws RefusedException {
        fingerprint.add(message);
        check(message);
    }

    /** With other headers than those that tell a resend, since a sender's retry may have a new time or count in them. */
    void add(MessageSlices message, byte[] storedHeaders) throws RefusedException {
        fingerprint.add(message);
        message.setHeaders(storedHeaders);
        check(message);
    }

    private void check(MessageSlices message) throws RefusedException {
        PublishValidator.Refusal refusal = message.size() > limits.messageBytes()
                ? new PublishValidator.Refusal(
                        "",
                        "the message has " + message.size() + " bytes, and limits.message is " + limits.messageBytes())
                : message.looksBlank() ? AS_A_BLANK : validator.check(message);
        if (refusal == null) {
            framedBytes += Frames.OVERHEAD + message.size();
            charge();
            int builder = builderFor(message);
            builders.get(builder).add(message);
            note(builder);
        } else {
            reject(refusal);
        }
    }

    /** In place of the next message, something that could not be read as one. */
    void addBroken(String problem) throws RefusedException {
        fingerprint.add(new MessageSlices().set(null, problem.getBytes(UTF_8), new byte[0]));
        reject(new PublishValidator.Refusal("", problem));
    }

    private void reject(PublishValidator.Refusal refusal) throws RefusedException {
        rejected.set(count);
        rejections++;
        charge();
        if (refusals.size() < MAX_REASONS) {
            refusals.put(count, refusal);
        }
        note(REJECTED);
    }

    /** The frames count twice: for the room that builders have to spare, and for their copy in the log's entry. */
    private void charge() {
        long needed = 2 * framedBytes + (long) BYTES_PER_MESSAGE * count + (long) BYTES_PER_REJECTION * rejections;
        if (needed > chargedBytes) {
            chargedBytes = needed + needed / 8;
            if (!charge.tryRaiseTo(chargedBytes)) {
                throw new RequestRunner.OutgrownException();
            }
        }
    }

    private int builderFor(MessageSlices message) {
        if (message.keyLength() < 0 && keylessPartition < 0) {
            keylessPartition = Math.floorMod(NEXT_KEYLESS_PARTITION.getAndIncrement(), partitions);
        }
        int partition = message.keyLength() < 0 ? keylessPartition : message.partitionOfKey(partitions);
        int open = openBuilder[partition];
        if (open < 0 || builders.get(open).length() + Frames.OVERHEAD + message.size() > LogEntry.BATCH_BYTES) {
            open = builders.size();
            openBuilder[partition] = open;
            builders.add(new BatchBuilder(partition, builderBytes));
        }
        return open;
    }

    private void note(int builder) throws RefusedException {
        if (count == limits.requestMessages()) {
            throw new RefusedException(
                    RefusedException.Reason.TOO_LARGE,
                    "the request has more than " + count + " messages, which is limits.request_messages");
        }
        if (count == builderOfMessage.length) {
            builderOfMessage = Arrays.copyOf(builderOfMessage, count * 2);
        }
        builderOfMessage[count++] = builder;
    }

    int count() {
        return count;
    }

    /** The verdicts, if there are messages and all are rejected. */
    Optional<PublishAck> allRejected() {
        return count > 0 && rejections == count
                ? Optional.of(verdicts(new AppendResult.Stored(new long[0]), 0))
                : Optional.empty();
    }

    long framedBytes() {
        return framedBytes;
    }

    /** Without a producer, a resend is stored again. */
    CompletableFuture<PublishAck> append(TopicOwner owner, @Nullable String producer, long firstSequence)
            throws RefusedException {
        validator.release();
        Receipt receipt =
                producer == null ? null : new Receipt(producer, firstSequence, count, fingerprint.value(), rejected, 0);
        return owner.append(builders, receipt).thenApply(appended -> verdicts(appended, firstSequence));
    }

    private PublishAck verdicts(AppendResult appended, long firstSequence) {
        PublishAck.Builder ack = PublishAck.newBuilder().setFirstSequence(firstSequence);
        BitSet notStored = rejected;
        if (appended instanceof AppendResult.Duplicate duplicate) {
            ack.setDuplicate(true);
            notStored = duplicate.rejected();
        } else if (appended instanceof AppendResult.Stored stored) {
            long[] nextOffsets = stored.firstOffsets();
            for (int index = 0; index < count; index++) {
                int builder = builderOfMessage[index];
                ack.addPartitions(
                        builder == REJECTED ? REJECTED : builders.get(builder).partition());
                ack.addOffsets(builder == REJECTED ? REJECTED : nextOffsets[builder]++);
            }
        }
        for (int index = notStored.nextSetBit(0); index >= 0; index = notStored.nextSetBit(index + 1)) {
            PublishValidator.Refusal refusal = refusals.getOrDefault(index, rejected.get(index) ? UNLISTED : AS_BEFORE);
            ack.addRejections(Rejection.newBuilder()
                    .setIndex(index)
                    .setField(refusal.field())
                    .setReason(refusal.reason()));
        }
        return ack.build();
    }
}
