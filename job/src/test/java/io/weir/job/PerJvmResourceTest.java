package io.weir.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.connector.SharedResource;
import io.weir.lake.task.Scheduler;
import java.io.Closeable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PerJvmResourceTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLastLeaseOutlastsTheCallbacksThatClosingSetsOff(boolean cancelled) throws Exception {
        Scheduler threads = Scheduler.threads("test");
        AtomicBoolean done = new AtomicBoolean();
        Closeable door = () -> threads.execute(() -> threads.execute(() -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
            done.set(true);
        }));
        SharedResource.Lease<Closeable> lease = new PerJvmResource<>("door", () -> door).acquire();

        if (cancelled) {
            Thread.currentThread().interrupt();
        }
        lease.close();

        assertThat(Thread.interrupted()).isEqualTo(cancelled);
        assertThat(done).isTrue();
    }
}
