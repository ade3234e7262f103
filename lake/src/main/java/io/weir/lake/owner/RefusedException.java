package io.weir.lake.owner;

import io.weir.lake.error.FailureText;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** A request that a topic did not take. The message is for the publisher, and the reason says what it can do. */
public final class RefusedException extends Exception {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    public RefusedException(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    /** The refusal that failed a future. Any other failure is one that the caller may try again after. */
    public static RefusedException of(Throwable failure) {
        boolean wrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
        Throwable cause = wrapper && failure.getCause() != null ? failure.getCause() : failure;
        return cause instanceof RefusedException refused
                ? refused
                : new RefusedException(Reason.UNAVAILABLE, FailureText.of(cause));
    }

    /** Why a request was refused. */
    public enum Reason {
        /** Try again. What was sent may yet be stored. */
        UNAVAILABLE,
        /** Try again, more slowly. Nothing was stored. */
        OVERLOADED,
        /** The sequence numbers do not continue the producer's, and are not a resend. */
        CONFLICT,
        /** The request is over a limit. */
        TOO_LARGE,
        /** The request is wrong. */
        INVALID,
        /** There is no such topic. */
        NOT_FOUND,
        /** The topic is closed until it is repaired. */
        DAMAGED
    }
}
