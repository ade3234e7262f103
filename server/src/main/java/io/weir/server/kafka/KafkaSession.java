package io.weir.server.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.grpc.Context;
import io.grpc.StatusException;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.kafka.protocol.KafkaRequest;
import io.weir.server.kafka.protocol.SupportedApis;
import io.weir.server.transport.HostPort;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiVersionsRequest;
import org.jspecify.annotations.Nullable;

/** Who is at the other end of a connection. With tokens, it logs in by SASL/PLAIN, with the token as the password. */
final class KafkaSession {
    private static final String PLAIN = "PLAIN";

    /** What the client should connect to. */
    final HostPort broker;

    final String clientHost;
    final UnconfirmedBatches unconfirmed = new UnconfirmedBatches();

    private final Authenticator access;
    private final Context.CancellableContext connected = Context.ROOT.withCancellation();
    private @Nullable String authorization;
    private String software = "";
    private Stage stage = Stage.NEW;

    KafkaSession(Authenticator access, HostPort broker, String clientHost) {
        this.access = access;
        this.broker = broker;
        this.clientHost = clientHost;
    }

    /** Nothing before the login, and once the token has been taken away. */
    Optional<Authenticator.Caller> caller() {
        try {
            return Optional.of(access.caller(authorization));
        } catch (StatusException unknown) {
            return Optional.empty();
        }
    }

    /** For calls with the caller's rights that go on if the connection closes. */
    Context context(Authenticator.Caller caller) {
        return AdmissionInterceptor.contextOf(Context.ROOT, caller, authorization);
    }

    /** For those that end with it. */
    Context waitingContext(Authenticator.Caller caller) {
        return AdmissionInterceptor.contextOf(connected, caller, authorization);
    }

    ApiVersionsResponseData greet(KafkaRequest request) {
        software = request.data(ApiVersionsRequestData.class).clientSoftwareName();
        return SupportedApis.response(
                ((ApiVersionsRequest) request.body()).hasUnsupportedRequestVersion()
                        ? Errors.UNSUPPORTED_VERSION
                        : Errors.NONE);
    }

    boolean isJavaClient() {
        return software.equals("apache-kafka-java");
    }

    void disconnected() {
        connected.close();
    }

    SaslHandshakeResponseData handshake(KafkaRequest request) {
        boolean known = request.data(SaslHandshakeRequestData.class).mechanism().equals(PLAIN);
        Errors error = stage != Stage.NEW
                ? Errors.ILLEGAL_SASL_STATE
                : known ? Errors.NONE : Errors.UNSUPPORTED_SASL_MECHANISM;
        stage = error != Errors.NONE ? Stage.REFUSED : request.version() == 0 ? Stage.BARE_PASSWORD : Stage.PASSWORD;
        return new SaslHandshakeResponseData().setErrorCode(error.code()).setMechanisms(List.of(PLAIN));
    }

    SaslAuthenticateResponseData authenticate(KafkaRequest request) {
        SaslAuthenticateResponseData response = new SaslAuthenticateResponseData().setErrorMessage(null);
        if (stage != Stage.PASSWORD) {
            stage = Stage.REFUSED;
            return response.setErrorCode(Errors.ILLEGAL_SASL_STATE.code())
                    .setErrorMessage("a login begins with SaslHandshake");
        }
        return logIn(request.data(SaslAuthenticateRequestData.class).authBytes())
                ? response
                : response.setErrorCode(Errors.SASL_AUTHENTICATION_FAILED.code())
                        .setErrorMessage("the password is not one of this Weir's tokens");
    }

    /** PLAIN's message is an identity to act as, a user's name and a password. Only the last counts. */
    boolean logIn(byte[] message) {
        List<String> parts = Splitter.on('\0').splitToList(new String(message, UTF_8));
        String password = parts.size() == 3 ? parts.get(2).strip() : "";
        // Anything else is no token, and could not be passed on as a header.
        authorization = password.matches("\\p{Graph}+") ? Authenticator.header(password) : null;
        stage = caller().isPresent() ? Stage.LOGGED_IN : Stage.REFUSED;
        return stage == Stage.LOGGED_IN;
    }

    /** After the first version of the handshake, the password comes with no header. */
    boolean expectsBarePassword() {
        return stage == Stage.BARE_PASSWORD;
    }

    boolean isRefused() {
        return stage == Stage.REFUSED;
    }

    private enum Stage {
        NEW,
        PASSWORD,
        BARE_PASSWORD,
        LOGGED_IN,
        REFUSED
    }
}
