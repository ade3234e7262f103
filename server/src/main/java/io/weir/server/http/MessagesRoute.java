package io.weir.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Metadata;
import io.grpc.StatusException;
import io.weir.api.relay.CsvBody;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.RelayServiceGrpc;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.topic.InputRules;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Fields;
import org.jspecify.annotations.Nullable;

/** {@code POST /v1/topics/<topic>/messages}: checks the request, and relays its body to the topic's owner. */
final class MessagesRoute {
    private static final String HEADER_PREFIX = "weir-header-";
    private static final Set<String> COMPRESSIONS = Set.of("gzip", "x-gzip", "zstd");
    private static final int MAX_IDEMPOTENCY_KEY_LENGTH = 256;

    private final Channel weir;
    private final Limits limits;

    MessagesRoute(Channel weir, Limits limits) {
        this.weir = weir;
        this.limits = limits;
    }

    CompletableFuture<HttpReply> post(String topic, Request request, RequestBody body, Authenticator.Caller caller)
            throws StatusException {
        HttpFields fields = request.getHeaders();
        String encoding = Objects.requireNonNullElse(fields.get(HttpHeader.CONTENT_ENCODING), "identity")
                .toLowerCase(Locale.ROOT);
        if (!encoding.equals("identity") && !COMPRESSIONS.contains(encoding)) {
            return CompletableFuture.completedFuture(
                    HttpReply.error(415, "Content-Encoding " + encoding + " is not supported; use gzip or zstd"));
        }
        PublishBodyRequest head;
        try {
            caller.require(Right.PUBLISH, TopicName.check(topic));
            PublishBodyRequest.Builder described =
                    describe(fields).setTopic(topic).setFraming(framing(fields, encoding));
            csv(request).ifPresent(described::setCsv);
            head = described.build();
        } catch (IllegalArgumentException e) {
            return CompletableFuture.completedFuture(HttpReply.error(400, FailureText.of(e)));
        }
        if (request.getLength() > limits.requestBytes()) {
            return CompletableFuture.completedFuture(HttpReply.error(413, limits.requestTooLarge()));
        }
        Metadata headers = new Metadata();
        if (fields.contains(HttpHeader.AUTHORIZATION)) {
            headers.put(Authenticator.AUTHORIZATION, fields.get(HttpHeader.AUTHORIZATION));
        }
        CallOptions options = CallOptions.DEFAULT
                .withExecutor(request.getComponents().getExecutor())
                .withDeadlineAfter(BodyRelay.UPLOAD_TIMEOUT);
        return new BodyRelay(weir.newCall(RelayServiceGrpc.getPublishBodyMethod(), options), body).start(headers, head);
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
                publish.putHeaders(header, joined(publish.getHeadersMap().get(header), value));
            }
            if (!name.startsWith(HEADER_PREFIX) && !InputRules.isCredential(name)) {
                publish.putHttpHeaders(name, joined(publish.getHttpHeadersMap().get(name), value));
            }
        }
        return publish;
    }

    private static String joined(@Nullable String earlier, ByteString value) {
        return (earlier == null ? "" : earlier + ", ") + value.toString(value.isValidUtf8() ? UTF_8 : ISO_8859_1);
    }

    private static Optional<CsvBody> csv(Request request) {
        Map<String, String> parameters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        String type = HttpField.getValueParameters(
                Objects.requireNonNullElse(request.getHeaders().get(HttpHeader.CONTENT_TYPE), "none"), parameters);
        boolean tabs = "text/tab-separated-values".equalsIgnoreCase(type);
        if (!tabs && !"text/csv".equalsIgnoreCase(type)) {
            return Optional.empty();
        }
        if ("absent".equalsIgnoreCase(parameters.get("header"))) {
            throw new IllegalArgumentException("CSV needs a header, which names its columns");
        }
        Fields query = Request.extractQueryParameters(request);
        CsvBody.Builder csv = CsvBody.newBuilder();
        Optional.ofNullable(query.getValue("delimiter"))
                .or(() -> Optional.of("tab").filter(unused -> tabs))
                .ifPresent(csv::setDelimiter);
        Optional.ofNullable(query.getValue("header_line")).ifPresent(csv::setHeaderLine);
        Optional.ofNullable(parameters.get("charset")).ifPresent(csv::setEncoding);
        return Optional.of(csv.build());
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
}
