package io.weir.sources.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReadyTopicsTest {
    private final ReadyTopics ready = new ReadyTopics();

    @Test
    void aTopicWaitsOnceAndABusyOneGoesToTheBack() {
        List.of("b", "c", "b", "a").forEach(ready::add);
        ready.add(ready.poll());

        assertThat(Stream.generate(ready::poll).limit(4)).containsExactly("c", "a", "b", null);
    }

    @Test
    void allWhoWaitAreWokenEachTimeThatItStopsBeingEmpty() {
        for (int round = 0; round < 2; round++) {
            List<CompletableFuture<Void>> waiting = List.of(ready.whenAny(), ready.whenAny());
            assertThat(waiting).noneMatch(CompletableFuture::isDone);

            ready.add("a");

            assertThat(waiting).allMatch(CompletableFuture::isDone);
            assertThat(ready.whenAny()).isDone();
            ready.poll();
        }
    }
}
