package io.weir.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CompilerHintsTest {
    @Test
    void hotSpotTakesThem() {
        assertThat(CompilerHints.give()).isTrue();
    }
}
