package io.weir.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.grpc.StatusException;
import io.weir.server.auth.Authenticator;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.util.Fields;
import org.eclipse.jetty.util.UrlEncoded;
import org.jspecify.annotations.Nullable;

/** OAuth 2's token route, for Iceberg's clients that know no other way to sign in. It trades a token for itself. */
final class TokenRoute {
    static final String PATH = "/iceberg/v1/oauth/tokens";

    private static final int MAX_FORM_BYTES = 32 << 10;

    private final Authenticator access;
    private final @Nullable String authorization;

    TokenRoute(Authenticator access, @Nullable String authorization) {
        this.access = access;
        this.authorization = authorization;
    }

    CompletableFuture<HttpReply> post(RequestBody body) {
        return body.whole(MAX_FORM_BYTES)
                .handle((form, failure) -> failure == null
                        ? reply(form)
                        : refusal(400, "invalid_request", "the form " + failure.getMessage()));
    }

    private HttpReply reply(byte[] form) {
        try {
            return answer(new String(form, UTF_8));
        } catch (IllegalArgumentException e) {
            // Its message may quote the secret.
            return refusal(400, "invalid_request", "the form or the Authorization header is not well encoded");
        } catch (StatusException e) {
            return refusal(401, "invalid_client", "the client's secret must be one of this Weir's tokens");
        }
    }

    private HttpReply answer(String text) throws StatusException {
        Fields fields = new Fields();
        UrlEncoded.decodeUtf8To(text, 0, text.length(), fields);
        String grant = String.valueOf(fields.getValue("grant_type"));
        boolean exchange = grant.equals("urn:ietf:params:oauth:grant-type:token-exchange");
        if (!exchange && !grant.equals("client_credentials")) {
            return refusal(400, "unsupported_grant_type", "grant_type must be client_credentials, or a token exchange");
        }
        String token = fields.getValue(exchange ? "subject_token" : "client_secret");
        token = token == null ? Authenticator.basicPassword(authorization).orElse(null) : token;
        if (token == null) {
            return refusal(400, "invalid_request", "send a token as " + (exchange ? "subject_token" : "client_secret"));
        }
        access.caller(Authenticator.header(token));
        return HttpReply.json(
                200,
                JsonNodeFactory.instance
                        .objectNode()
                        .put("access_token", token)
                        .put("token_type", "bearer")
                        .put("issued_token_type", "urn:ietf:params:oauth:token-type:access_token")
                        .toString());
    }

    private static HttpReply refusal(int status, String code, String description) {
        return HttpReply.json(
                status,
                JsonNodeFactory.instance
                        .objectNode()
                        .put("error", code)
                        .put("error_description", description)
                        .toString());
    }
}
