package io.weir.sources.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weir.lake.owner.RefusedException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private final MemoryBudget budget = new MemoryBudget(100 << 10);

    @Test
    void aChargeThatHoldsSomeIsRefusedWhenItCannotGrowAndKeepsWhatItHad() throws RefusedException {
        MemoryBudget.Charge first = holding(60);
        MemoryBudget.Charge second = holding(30);

        assertThatThrownBy(() -> second.raiseTo(50 << 10))
                .hasFieldOrPropertyWithValue("reason", RefusedException.Reason.OVERLOADED);
        assertThatThrownBy(() -> first.raiseTo(80 << 10)).isInstanceOf(RefusedException.class);
        second.close();
        assertThatNoException().isThrownBy(() -> first.raiseTo(99 << 10));
    }

    @Test
    void aChargeNeverShrinksAndGivesBackOnlyOnce() throws RefusedException {
        MemoryBudget.Charge charge = holding(60);
        charge.raiseTo(1);
        MemoryBudget.Charge other = holding(1);
        assertThatThrownBy(() -> other.raiseTo(50 << 10)).isInstanceOf(RefusedException.class);

        charge.close();
        charge.close();

        other.raiseTo(99 << 10);
        assertThatThrownBy(() -> other.raiseTo(100 << 10)).isInstanceOf(RefusedException.class);
    }

    @Test
    void aNewChargeWaitsForRoom() throws Exception {
        MemoryBudget.Charge first = holding(60);
        FutureTask<MemoryBudget.Charge> second = new FutureTask<>(() -> holding(60));
        Thread thread = new Thread(second);
        thread.start();
        while (thread.isAlive() && thread.getState() != Thread.State.TIMED_WAITING) {
            Thread.yield();
        }
        assertThat(second).isNotDone();

        first.close();

        assertThatNoException().isThrownBy(second::get);
    }

    @Test
    void anInterruptedWaitIsARefusalAndKeepsTheInterrupt() {
        Thread.currentThread().interrupt();
        Throwable failure = catchThrowable(() -> holding(200));

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).isInstanceOf(RefusedException.class);
    }

    private MemoryBudget.Charge holding(int kibibytes) throws RefusedException {
        MemoryBudget.Charge charge = budget.charge();
        charge.raiseTo((long) kibibytes << 10);
        return charge;
    }
}
