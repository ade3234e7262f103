package io.weir.server.kafka.protocol;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.ApiVersionsRequest;
import org.apache.kafka.common.requests.RequestHeader;

/**
 * One request, parsed.
 *
 * @param bytes all that it was parsed from, into which its records point
 * @param heapBytes about what it takes, with those
 */
public record KafkaRequest(RequestHeader header, AbstractRequest body, byte[] bytes, long heapBytes) {
    /** Two bytes can make an object, so a request's size does not bound what it takes. */
    private static final int MAX_FIELDS = 250_000;

    private static final int FIELD_BYTES = 32;

    /** Throws an unchecked exception if it is malformed, or of an API or version that Weir does not have. */
    public static KafkaRequest parse(byte[] bytes) {
        CountedFields in = new CountedFields(ByteBuffer.wrap(bytes));
        ApiKeys api = ApiKeys.forId(in.buffer().getShort(0));
        short version = in.buffer().getShort(Short.BYTES);
        if (!SupportedApis.has(api, version)) {
            if (api != ApiKeys.API_VERSIONS) {
                throw new UnsupportedVersionException("Weir does not have version " + version + " of " + api.name);
            }
            // A newer client is told the versions in the oldest form, and asks again.
            RequestHeader header =
                    new RequestHeader(api, (short) 0, "", in.buffer().getInt(2 * Short.BYTES));
            return new KafkaRequest(
                    header,
                    new ApiVersionsRequest(new ApiVersionsRequestData(), (short) 0, version),
                    bytes,
                    bytes.length);
        }
        short headerVersion = api.requestHeaderVersion(version);
        RequestHeaderData header = new RequestHeaderData(in, headerVersion);
        header.setClientId(Objects.requireNonNullElse(header.clientId(), ""));
        AbstractRequest body = AbstractRequest.parseRequest(api, version, in).request;
        return new KafkaRequest(
                new RequestHeader(header, headerVersion), body, bytes, bytes.length + (long) FIELD_BYTES * in.fields);
    }

    public ApiKeys api() {
        return header.apiKey();
    }

    public short version() {
        return header.apiVersion();
    }

    public <T extends ApiMessage> T data(Class<T> type) {
        return type.cast(body.data());
    }

    /** The answer that gives this error for all that was asked. */
    public ApiMessage failing(Errors error) {
        return body.getErrorResponse(0, error.exception()).data();
    }

    @Override
    public String toString() {
        // The body may hold a password.
        return header.toString();
    }

    private static final class CountedFields extends ByteBufferAccessor {
        int fields;

        CountedFields(ByteBuffer bytes) {
            super(bytes);
        }

        private void count() {
            if (++fields > MAX_FIELDS) {
                throw new InvalidRequestException("the request has more than " + MAX_FIELDS + " fields");
            }
        }

        @Override
        public short readShort() {
            count();
            return super.readShort();
        }

        @Override
        public int readInt() {
            count();
            return super.readInt();
        }

        @Override
        public int readUnsignedVarint() {
            count();
            return super.readUnsignedVarint();
        }
    }
}
