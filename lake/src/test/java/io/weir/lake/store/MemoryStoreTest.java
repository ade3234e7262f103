package io.weir.lake.store;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.error.FatalLakeException;
import org.junit.jupiter.api.Test;

/** Holds the simulation's store to the same contract as the real ones. */
class MemoryStoreTest extends StoreContract {
    @Override
    protected Store open() {
        return new MemoryStore(false);
    }

    @Test
    void aStoreThatIgnoresTheConditionIsRefused() {
        Store careless = new MemoryStore(false) {
            @Override
            public boolean create(String path, byte[] bytes) {
                put(path, bytes);
                return true;
            }
        };
        assertThatThrownBy(careless::prepareForJob)
                .isInstanceOf(FatalLakeException.class)
                .hasMessageContaining("ignores create-only writes");
    }
}
