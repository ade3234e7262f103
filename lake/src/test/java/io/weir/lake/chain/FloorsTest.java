package io.weir.lake.chain;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class FloorsTest {
    private final Store store = new MemoryStore(false);
    private final Floors floors = new Floors(store, "t");

    @Test
    void twoThatWereRaisedAtOnceSettleAsTheHigherOfEach() throws IOException {
        floors.raise(new Floors.Floor(9, 2));
        floors.raise(new Floors.Floor(5, 4));
        assertThat(floors.lowest()).isEqualTo(Floors.Floor.NONE);

        floors.settle(floors.highest());

        assertThat(floors.lowest()).isEqualTo(floors.highest()).isEqualTo(new Floors.Floor(9, 4));
    }

    @Test
    void aWriterThatWasPausedCannotTakeANumberThatHasComeFree() throws IOException {
        Chain<Floors.Floor> paused = new Chain<>(
                store, "chain", Floors.Floor.class, () -> floors.highest().decisions());
        paused.create(1, Floors.Floor.NONE);
        assertThat(paused.lastNumber()).isOne();
        for (long number = 2; number <= 5; number++) {
            paused.create(number, Floors.Floor.NONE);
        }
        floors.raise(new Floors.Floor(3, 0));
        store.deleteAll(List.of(paused.path(1), paused.path(2), paused.path(3)));

        assertThat(paused.create(2, new Floors.Floor(7, 7))).isFalse();

        assertThat(paused.lastNumber()).isEqualTo(5);
        assertThat(store.list("chain")).hasSize(2);
    }
}
