package io.weir.server.http;

import io.weir.server.auth.Authenticator;
import java.io.IOException;
import java.util.Map;

/** A part of the HTTP port. It serves a path and all below it, to callers with a valid token. */
public interface HttpPage {
    /**
     * Answers a GET, in a gRPC context that carries the request's token.
     *
     * @param path after the page's own, as it was sent, so still percent-encoded; empty or starting with a slash
     * @param query decoded, with the first value of each name
     */
    HttpReply get(String path, Map<String, String> query, Authenticator.Caller caller) throws IOException;

    default HttpReply head(String path, Map<String, String> query, Authenticator.Caller caller) throws IOException {
        return get(path, query, caller);
    }

    /** The most that the body of a POST, PUT or DELETE may have, or 0 if it takes none of those. */
    default int maxBodyBytes() {
        return 0;
    }

    /** Answers one of those, as {@link #get} does. */
    default HttpReply write(
            String method, String path, Map<String, String> query, byte[] json, Authenticator.Caller caller)
            throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Whether a path below the page's own is its to answer. */
    default boolean serves(String path) {
        return true;
    }

    /** A refusal, in the form that this page's clients expect. */
    default HttpReply error(int status, String message) {
        return HttpReply.error(status, message);
    }

    /** Whether a token may also come as the password of Basic authentication. */
    default boolean takesBasic() {
        return false;
    }

    /** If not, it is served to anyone, as {@link Authenticator.Caller#NOBODY}. */
    default boolean needsToken() {
        return true;
    }
}
