package io.weir.lake.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class MemoryPoolTest {
    private final MemoryPool pool = new MemoryPool(100, 1000);

    private MemoryPool.Charge holding(long bytes) {
        MemoryPool.Charge charge = pool.charge();
        assertThat(charge.tryRaiseTo(bytes)).isTrue();
        return charge;
    }

    @Test
    void aChargeThatCannotGrowKeepsWhatItHadAndGivesItBackOnce() {
        MemoryPool.Charge first = holding(60);
        MemoryPool.Charge second = holding(30);

        assertThat(second.tryRaiseTo(50)).isFalse();
        assertThat(second.tryRaiseTo(1)).isTrue();
        assertThat(pool.usedBytes()).isEqualTo(90);
        second.close();
        second.close();

        assertThat(pool.usedBytes()).isEqualTo(60);
        assertThat(first.tryRaiseTo(1001)).isFalse();
    }

    @Test
    void thoseWhoWaitAreServedInTurnAndOneAboveTheCapacityRunsAlone() {
        MemoryPool.Charge first = holding(60);
        MemoryPool.Charge huge = pool.charge();
        CompletableFuture<?> hugeGranted = huge.reserve(500);
        CompletableFuture<?> small = pool.charge().reserve(1);
        assertThat(small).isNotDone();

        first.close();
        assertThat(hugeGranted).isCompleted();
        assertThat(small).isNotDone();

        huge.close();
        assertThat(small).isCompleted();
    }

    @Test
    void oneThatGivesUpHoldsNothingAndLetsTheNextIn() {
        holding(60);
        CompletableFuture<?> impatient = pool.charge().reserve(60);
        CompletableFuture<?> next = pool.charge().reserve(10);

        impatient.cancel(false);

        assertThat(next).isCompleted();
        assertThat(pool.usedBytes()).isEqualTo(70);
    }

    @Test
    void anInterruptedWaitKeepsTheInterrupt() {
        holding(60);
        Thread.currentThread().interrupt();

        assertThatThrownBy(() -> pool.charge().await(60)).isInstanceOf(InterruptedIOException.class);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(pool.usedBytes()).isEqualTo(60);
    }
}
