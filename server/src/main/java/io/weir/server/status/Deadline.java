package io.weir.server.status;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.owner.RefusedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One deadline for several answers. */
final class Deadline {
    private final Duration length;
    private final long endNanos;

    Deadline(Duration length) {
        this.length = length;
        this.endNanos = System.nanoTime() + length.toNanos();
    }

    long nanosLeft() {
        return Math.max(0, endNanos - System.nanoTime());
    }

    String expired() {
        return "no answer within " + length.toSeconds() + " s";
    }

    <T> Answer<T> await(Future<T> future) {
        try {
            return new Answer<>(future.get(nanosLeft(), TimeUnit.NANOSECONDS), null, false, false);
        } catch (TimeoutException e) {
            return new Answer<>(null, expired(), true, false);
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            boolean damage = cause instanceof CorruptLakeException
                    || (cause instanceof RefusedException refusal
                            && refusal.reason() == RefusedException.Reason.DAMAGED);
            return new Answer<>(null, FailureText.of(cause), false, damage);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return new Answer<>(null, "Weir is stopping", false, false);
        }
    }

    /** A value, or why there is none. */
    record Answer<T>(@Nullable T value, @Nullable String failure, boolean late, boolean damage) {
        StatusReport.Problem problem(StatusReport.Kind unlessDamage, String what) {
            return new StatusReport.Problem(damage ? StatusReport.Kind.DAMAGE : unlessDamage, what + ": " + failure);
        }
    }
}
