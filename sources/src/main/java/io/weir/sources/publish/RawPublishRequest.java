package io.weir.sources.publish;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.WireFormat;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.weir.api.v1.Message;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishRequest;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.RefusedException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A {@link PublishRequest} as its bytes. The generated parser would make three objects and a copy of each message. */
public record RawPublishRequest(byte[] bytes, int size) {
    /** Holds a full batch of Weir's own client. */
    private static final int SPARE_BYTES = 9 << 17;
    /** An array that is still in the processor's cache is filled several times faster than a new one. */
    private static final AtomicReference<byte @Nullable []> SPARE = new AtomicReference<>();

    static final MethodDescriptor.Marshaller<RawPublishRequest> MARSHALLER = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(RawPublishRequest request) {
            return new ByteArrayInputStream(request.bytes(), 0, request.size());
        }

        @Override
        public RawPublishRequest parse(InputStream in) {
            try {
                if (!(in instanceof KnownLength)) {
                    byte[] all = in.readAllBytes();
                    return new RawPublishRequest(all, all.length);
                }
                int size = in.available();
                byte[] bytes = arrayFor(size);
                return new RawPublishRequest(bytes, in.readNBytes(bytes, 0, size));
            } catch (IOException e) {
                throw Status.INTERNAL.withCause(e).asRuntimeException();
            }
        }
    };

    private static final int BATCH = delimited(PublishRequest.BATCH_FIELD_NUMBER);
    private static final int FIRST_SEQUENCE = PublishBatch.FIRST_SEQUENCE_FIELD_NUMBER << 3;
    private static final int MESSAGE = delimited(PublishBatch.MESSAGES_FIELD_NUMBER);
    private static final int KEY = delimited(Message.KEY_FIELD_NUMBER);
    private static final int PAYLOAD = delimited(Message.PAYLOAD_FIELD_NUMBER);
    private static final int HEADER = delimited(Message.HEADERS_FIELD_NUMBER);

    private static byte[] arrayFor(int size) {
        if (size < SPARE_BYTES / 8 || size > SPARE_BYTES) {
            return new byte[size];
        }
        byte[] spare = SPARE.getAndSet(null);
        if (spare != null) {
            return spare;
        }
        // A request is charged by its size, so only one that nearly fills a new spare may have it.
        return new byte[size < SPARE_BYTES / 4 * 3 ? size : SPARE_BYTES];
    }

    /** Call it at most once, when nothing will read this request again. */
    void release() {
        if (bytes.length == SPARE_BYTES) {
            SPARE.set(bytes);
        }
    }

    private static int delimited(int field) {
        return field << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;
    }

    /** The stream's first request. */
    public OpenPublish open() throws RefusedException {
        try {
            PublishRequest request = PublishRequest.parser().parseFrom(bytes, 0, size);
            if (!request.hasOpen()) {
                throw invalid("the first request of a Publish stream must be `open`");
            }
            return request.getOpen();
        } catch (InvalidProtocolBufferException e) {
            throw malformed(e);
        }
    }

    /** Gives each message of a later request to the builder, and returns the first one's sequence number. */
    long readBatch(PublishBatchBuilder batchBuilder) throws RefusedException {
        CodedInputStream in = CodedInputStream.newInstance(bytes, 0, size);
        long firstSequence = 0;
        try {
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                if (tag == BATCH) {
                    int outer = in.pushLimit(in.readRawVarint32());
                    firstSequence = readMessages(in, batchBuilder, firstSequence);
                    in.popLimit(outer);
                } else {
                    in.skipField(tag);
                }
            }
        } catch (IOException e) {
            throw malformed(e);
        }
        if (batchBuilder.count() == 0) {
            throw invalid("each request after `open` must be a batch of at least one message");
        }
        if (firstSequence < 0 || firstSequence > Long.MAX_VALUE - batchBuilder.count()) {
            throw invalid("first_sequence " + firstSequence + " is out of range");
        }
        return firstSequence;
    }

    private long readMessages(CodedInputStream in, PublishBatchBuilder batchBuilder, long sequenceSoFar)
            throws IOException, RefusedException {
        long firstSequence = sequenceSoFar;
        MessageSlices message = new MessageSlices();
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            if (tag == MESSAGE) {
                int outer = in.pushLimit(in.readRawVarint32());
                readMessage(in, message);
                in.popLimit(outer);
                batchBuilder.add(message);
            } else if (tag == FIRST_SEQUENCE) {
                firstSequence = in.readInt64();
            } else {
                in.skipField(tag);
            }
        }
        return firstSequence;
    }

    private void readMessage(CodedInputStream in, MessageSlices message) throws IOException {
        message.clear();
        int start = in.getTotalBytesRead();
        boolean hasHeaders = false;
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            if (tag == KEY || tag == PAYLOAD) {
                int length = in.readRawVarint32();
                int at = in.getTotalBytesRead();
                in.skipRawBytes(length);
                if (tag == KEY) {
                    message.setKey(bytes, at, length);
                } else {
                    message.setPayload(bytes, at, length);
                }
            } else {
                hasHeaders |= tag == HEADER;
                in.skipField(tag);
            }
        }
        if (hasHeaders) {
            Message parsed = Message.parser().parseFrom(bytes, start, in.getTotalBytesRead() - start);
            message.setHeaders(Headers.encode(parsed.getHeadersMap()));
        }
    }

    private static RefusedException malformed(IOException cause) {
        return invalid("the request is not a weir.v1.PublishRequest: " + cause.getMessage());
    }

    private static RefusedException invalid(String message) {
        return new RefusedException(RefusedException.Reason.INVALID, message);
    }
}
