package io.weir.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import io.weir.api.v1.AwaitCommitRequest;
import io.weir.api.v1.ResetGroupRequest;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscriberServiceGrpc;
import io.weir.api.v1.TopicServiceGrpc;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** A connection to Weir, which any number of threads, publishers and subscribers may share. */
public final class WeirClient implements AutoCloseable {
    public static final int DEFAULT_PORT = 16777;

    /** Room for the largest message that a server can be set to accept. */
    private static final int MAX_RESPONSE_BYTES = 512 << 20;

    /** gRPC stops trying to connect after 20 seconds. */
    static final Duration LONGEST_FAILING_CALL = Duration.ofSeconds(25);

    private final String address;
    private final Channel channel;

    /** The channel, unless it is borrowed. */
    private final @Nullable ManagedChannel own;

    private final DrainingInterceptor calls;

    private WeirClient(String address, Channel channel, @Nullable ManagedChannel own, DrainingInterceptor calls) {
        this.calls = calls;
        this.own = own;
        this.address = address;
        this.channel = channel;
    }

    /** @param address {@code host:port} of the gRPC port; the port is 16777 if left out */
    public static Builder builder(String address) {
        return new Builder(address);
    }

    /** A client with no token and no TLS. */
    public static WeirClient connect(String address) {
        return builder(address).build();
    }

    /** A client on a channel that stays the caller's to close. The name stands for its address in messages. */
    public static WeirClient over(Channel channel, String name) {
        DrainingInterceptor calls = new DrainingInterceptor();
        return new WeirClient(name, ClientInterceptors.intercept(channel, calls), null, calls);
    }

    public Publisher.Builder publisher(String topic) {
        return new Publisher.Builder(this, topic);
    }

    public Subscriber.Builder subscriber(String topic) {
        return new Subscriber.Builder(this, topic);
    }

    /** Moves a group, also under its members, and returns its new position in each partition. See {@link From}. */
    public List<Long> resetGroup(String topic, String group, Start to) throws WeirException {
        ResetGroupRequest request = ResetGroupRequest.newBuilder()
                .setTopic(topic)
                .setGroup(group)
                .setStart(to)
                .build();
        Retries retries = new Retries(this, Duration.ofSeconds(5), Duration.ofMinutes(1), OutageListener.NONE);
        while (true) {
            try {
                return SubscriberServiceGrpc.newBlockingStub(channel)
                        .resetGroup(request)
                        .getPositionsList();
            } catch (StatusRuntimeException e) {
                retries.failed(e.getStatus(), Objects.requireNonNullElseGet(e.getTrailers(), Metadata::new));
                retries.sleep();
                reconnectNow();
            }
        }
    }

    /**
     * Waits until everything that the topic has acknowledged is in a manifest, and returns that manifest's number. It
     * takes up to one commit interval, and rides out a restart of up to five minutes.
     *
     * @throws WeirException with {@code FAILED_PRECONDITION} if a required view holds the topic
     */
    public long awaitCommit(String topic) throws WeirException {
        return awaitCommit(topic, new Retries(this, Retries.DEFAULT_GIVE_UP_AFTER, OutageListener.NONE));
    }

    long awaitCommit(String topic, Retries retries) throws WeirException {
        AwaitCommitRequest request =
                AwaitCommitRequest.newBuilder().setTopic(topic).build();
        for (boolean first = true; ; first = false) {
            long started = System.nanoTime();
            try {
                long commit = TopicServiceGrpc.newBlockingStub(channel)
                        .awaitCommit(request)
                        .getCommit();
                retries.succeeded();
                return commit;
            } catch (StatusRuntimeException e) {
                // A call that the server held for long was no part of an outage.
                if (first || System.nanoTime() - started > LONGEST_FAILING_CALL.toNanos()) {
                    retries.restartClock();
                }
                retries.failed(e.getStatus(), Objects.requireNonNullElseGet(e.getTrailers(), Metadata::new));
                retries.sleep();
                reconnectNow();
            }
        }
    }

    boolean isClosed() {
        return own != null && own.isShutdown();
    }

    /** As {@code host:port}. */
    public String address() {
        return address;
    }

    /** For the generated stubs. Its calls carry the token. */
    public Channel channel() {
        return channel;
    }

    /** Makes the next call try to connect at once. For callers with their own back-off, as gRPC's grows to minutes. */
    public void reconnectNow() {
        if (own != null) {
            own.resetConnectBackoff();
        }
    }

    /** Cancels what is under way, so close publishers and subscribers first. */
    @Override
    public void close() {
        if (own != null) {
            calls.drainAll();
            own.shutdownNow();
        }
    }

    /** Each method throws {@link IllegalArgumentException} for a value that cannot work. */
    public static final class Builder {
        private final String host;
        private final int port;
        private final Metadata headers = new Metadata();
        private ChannelCredentials credentials = InsecureChannelCredentials.create();

        private Builder(String address) {
            String problem = "\"" + address + "\" is not an address: expected host:port, such as 127.0.0.1:16777";
            Matcher parts = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?")
                    .matcher(address);
            if (!parts.matches()) {
                throw new IllegalArgumentException(problem);
            }
            host = parts.group(1);
            port = parts.group(2) == null ? DEFAULT_PORT : Integer.parseInt(parts.group(2));
            if (port < 1 || port > 65_535) {
                throw new IllegalArgumentException(problem);
            }
        }

        /** Sent as {@code Authorization: Bearer}. */
        public Builder token(String token) {
            if (!token.matches("\\p{Graph}+")) {
                throw new IllegalArgumentException("a token is printable ASCII with no spaces");
            }
            Metadata.Key<String> authorization = Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
            headers.discardAll(authorization);
            headers.put(authorization, "Bearer " + token);
            return this;
        }

        /** Uses TLS, and trusts what the JVM trusts. */
        public Builder tls() {
            credentials = TlsChannelCredentials.create();
            return this;
        }

        /** Uses TLS, and trusts only the certificates in a PEM file. */
        public Builder tls(Path certificateAuthority) throws IOException {
            byte[] pem = Files.readAllBytes(certificateAuthority);
            if (!new String(pem, UTF_8).contains("-----BEGIN CERTIFICATE-----")) {
                throw new IllegalArgumentException(certificateAuthority + " holds no certificate in PEM form");
            }
            try {
                credentials = TlsChannelCredentials.newBuilder()
                        .trustManager(trusting(pem))
                        .build();
            } catch (GeneralSecurityException e) {
                throw new IllegalArgumentException(
                        certificateAuthority + " holds a damaged certificate: " + e.getMessage(), e);
            }
            return this;
        }

        /** gRPC's own reader keeps one certificate of each subject, and a renewed one has the subject of the old. */
        private static TrustManager[] trusting(byte[] pem) throws IOException, GeneralSecurityException {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem))) {
                trusted.setCertificateEntry(Integer.toString(trusted.size()), certificate);
            }
            TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            managers.init(trusted);
            return managers.getTrustManagers();
        }

        /** Connects on first use. */
        public WeirClient build() {
            String address = host + ":" + port;
            DrainingInterceptor calls = new DrainingInterceptor();
            ManagedChannel channel = Grpc.newChannelBuilderForAddress(host, port, credentials)
                    .intercept(MetadataUtils.newAttachHeadersInterceptor(headers), calls)
                    .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                    .keepAliveTime(30, TimeUnit.SECONDS)
                    // Callers resend by themselves, and gRPC's own retries would keep a second copy of each batch.
                    .disableRetry()
                    .disableServiceConfigLookUp()
                    .build();
            return new WeirClient(address, channel, channel, calls);
        }
    }
}
