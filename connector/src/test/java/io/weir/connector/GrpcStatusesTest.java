package io.weir.connector;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.owner.RefusedException;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrpcStatusesTest {
    @ParameterizedTest
    @CsvSource({
        "UNAVAILABLE, UNAVAILABLE, false",
        "OVERLOADED, UNAVAILABLE, true",
        "CONFLICT, FAILED_PRECONDITION, false",
        "TOO_LARGE, RESOURCE_EXHAUSTED, false",
        "INVALID, INVALID_ARGUMENT, false",
        "NOT_FOUND, NOT_FOUND, false"
    })
    void aRefusalKeepsItsReasonAndItsMessage(RefusedException.Reason reason, Status.Code code, boolean overload) {
        RefusedException refusal = new RefusedException(reason, "why");

        assertThat(describe(new CompletionException(new ExecutionException(refusal))))
                .isEqualTo(code + ": why");
        assertThat(GrpcStatuses.isOverload(GrpcStatuses.trailers(refusal))).isEqualTo(overload);
    }

    @Test
    void aFailureOfTheStoreMayBeRetriedButDamageMayNot() {
        assertThat(describe(new IOException("disk full"))).isEqualTo("UNAVAILABLE: disk full");
        assertThat(describe(new CorruptLakeException("a/b", "is damaged"))).matches("DATA_LOSS: .*a/b.*is damaged");
    }

    @Test
    void aStatusPassesThroughAndTheCallerDecidesOnOtherUncheckedFailures() {
        assertThat(describe(new CompletionException(
                        Status.ABORTED.withDescription("why").asRuntimeException())))
                .isEqualTo("ABORTED: why");
        assertThat(describe(new ExecutionException(new IllegalStateException("bug"))))
                .isEqualTo("INTERNAL: bug");
        assertThat(describe(new AssertionError("bug"))).isEqualTo("INTERNAL: bug");
    }

    private static String describe(Throwable failure) {
        Status status = GrpcStatuses.of(failure, unchecked -> Status.INTERNAL.withDescription(unchecked.getMessage()));
        return status.getCode() + ": " + status.getDescription();
    }
}
