package io.weir.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.Metadata;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.relay.RelayServiceGrpc;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.owner.RefusedException;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.sources.publish.MemoryBudget;
import java.io.IOException;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.BufferUtil;

/** {@code POST /v1/topics/<topic>/messages}: reads the body, and takes it whole to the topic's owner. */
final class MessagesRoute {
    private static final String HEADER_PREFIX = "weir-header-";
    private static final Set<String> COMPRESSIONS = Set.of("gzip", "x-gzip", "zstd");
    private static final int MAX_IDEMPOTENCY_KEY_LENGTH = 256;

    private final Channel weir;
    private final Limits limits;
    private final MemoryBudget bodies;

    MessagesRoute(Channel weir, Limits limits) {
        this.weir = weir;
        this.limits = limits;
        this.bodies = new MemoryBudget(Math.max(64L << 20, 2L * limits.requestBytes()));
    }

    HttpReply post(String topic, Request request, Authenticator.Caller caller) throws StatusException {
        HttpFields fields = request.getHeaders();
        String encoding = Objects.requireNonNullElse(fields.get(HttpHeader.CONTENT_ENCODING), "identity")
                .toLowerCase(Locale.ROOT);
        if (!encoding.equals("identity") && !COMPRESSIONS.contains(encoding)) {
            return HttpReply.error(415, "Content-Encoding " + encoding + " is not supported; use gzip or zstd");
        }
        try (MemoryBudget.Charge charge = bodies.charge()) {
            caller.require(Right.PUBLISH, TopicName.check(topic));
            PublishBodyRequest.Builder publish =
                    describe(fields).setTopic(topic).setFraming(framing(fields, encoding));
            publish.setBody(read(request, charge));
            Metadata headers = new Metadata();
            if (fields.contains(HttpHeader.AUTHORIZATION)) {
                headers.put(Authenticator.AUTHORIZATION, fields.get(HttpHeader.AUTHORIZATION));
            }
            PublishBodyResponse response = RelayServiceGrpc.newBlockingStub(weir)
                    .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
                    .publishBody(publish.build());
            return HttpReply.json(response.getStatus(), response.getJson());
        } catch (IllegalArgumentException e) {
            return HttpReply.error(400, FailureText.of(e));
        } catch (IOException e) {
            return HttpReply.error(400, "the request's body did not arrive whole, so none of it was stored");
        } catch (RefusedException e) {
            throw GrpcStatuses.of(e).asException(GrpcStatuses.trailers(e));
        } catch (StatusRuntimeException e) {
            throw e.getStatus().asException(e.getTrailers());
        }
    }

    private static PublishBodyRequest.Builder describe(HttpFields fields) {
        PublishBodyRequest.Builder publish = PublishBodyRequest.newBuilder();
        for (HttpField field : fields) {
            String name = field.getLowerCaseName();
            // Jetty gives each byte of a value as one character.
            ByteString value = ByteString.copyFrom(Objects.requireNonNullElse(field.getValue(), ""), ISO_8859_1);
            if (name.equals("weir-key")) {
                publish.setKey(value);
            } else if (name.equals("idempotency-key")) {
                if (value.isEmpty() || value.size() > MAX_IDEMPOTENCY_KEY_LENGTH) {
                    throw new IllegalArgumentException(
                            "Idempotency-Key must have 1 to " + MAX_IDEMPOTENCY_KEY_LENGTH + " bytes");
                }
                publish.setIdempotencyKey(field.getValue());
            } else if (name.startsWith(HEADER_PREFIX)) {
                String header = name.substring(HEADER_PREFIX.length());
                String text = value.toString(value.isValidUtf8() ? UTF_8 : ISO_8859_1);
                publish.putHeaders(
                        header,
                        publish.containsHeaders(header) ? publish.getHeadersOrThrow(header) + ", " + text : text);
            }
        }
        return publish;
    }

    private static PublishBodyRequest.Framing framing(HttpFields fields, String encoding) {
        String type = Objects.requireNonNullElse(fields.get(HttpHeader.CONTENT_TYPE), "");
        if (type.toLowerCase(Locale.ROOT).startsWith("application/x-ndjson")) {
            return PublishBodyRequest.Framing.FRAMING_LINES;
        }
        return COMPRESSIONS.contains(encoding)
                ? PublishBodyRequest.Framing.FRAMING_COMPRESSED
                : PublishBodyRequest.Framing.FRAMING_UNSPECIFIED;
    }

    /** Room is charged as bytes arrive, so a client that announces a large body and stalls holds none. */
    private ByteString read(Request request, MemoryBudget.Charge charge) throws IOException, RefusedException {
        checkSize(request.getLength());
        ByteString.Output body = ByteString.newOutput();
        RequestBody.read(request, chunk -> {
            long size = (long) body.size() + chunk.remaining();
            checkSize(size);
            charge.raiseTo(size);
            BufferUtil.writeTo(chunk, body);
        });
        return body.toByteString();
    }

    private void checkSize(long bytes) throws RefusedException {
        if (bytes > limits.requestBytes()) {
            throw new RefusedException(RefusedException.Reason.TOO_LARGE, limits.requestTooLarge());
        }
    }
}
