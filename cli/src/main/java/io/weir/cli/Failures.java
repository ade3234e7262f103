package io.weir.cli;

import io.grpc.StatusRuntimeException;
import io.weir.lake.error.FailureText;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.slf4j.LoggerFactory;

/** Turns whatever ends a command into a line for the user and an exit code. */
final class Failures {
    private Failures() {}

    static int report(Throwable thrown, PrintWriter err, boolean withStackTrace) {
        Throwable failure = thrown;
        while (isWrapper(failure) && failure.getCause() != null) {
            failure = failure.getCause();
        }
        if (failure instanceof StandardOutput.ReaderGoneException) {
            return CommandFailure.FAILED;
        }
        if (Logging.file().isPresent()) {
            LoggerFactory.getLogger(Failures.class).error("The command failed", thrown);
        }
        if (withStackTrace) {
            thrown.printStackTrace(err);
        }
        if (failure instanceof ConfigException) {
            err.println(failure.getMessage());
            return CommandFailure.MISUSED;
        }
        err.println("weir: " + describe(failure));
        return failure instanceof CommandFailure known ? known.exitCode() : CommandFailure.FAILED;
    }

    private static boolean isWrapper(Throwable failure) {
        return failure instanceof UncheckedIOException
                || failure instanceof CompletionException
                || failure instanceof ExecutionException;
    }

    static String describe(Throwable failure) {
        if (failure instanceof StatusRuntimeException call) {
            return Objects.requireNonNullElse(call.getStatus().getDescription(), String.valueOf(call.getMessage()));
        }
        if (failure instanceof OutOfMemoryError) {
            return "out of memory (" + failure.getMessage() + "); give Java more, as in WEIR_JAVA_OPTS=-Xmx4g";
        }
        if (failure instanceof CommandFailure || failure instanceof IOException) {
            return FailureText.of(failure);
        }
        return "unexpected error: " + failure.toString().lines().findFirst().orElse("")
                + Logging.file().map(log -> "; see " + log).orElse("; set WEIR_DEBUG=1 to see where");
    }
}
