package io.weir.server.kafka.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.error.Fault;
import io.weir.lake.group.KafkaGroupState.Commit;
import io.weir.lake.store.Futures;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.repair.TopicRepair;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GroupCoordinatorTest {
    private boolean failing;
    private final Lake lake = new Lake(new MemoryStore(true) {
        @Override
        public void put(String path, byte[] bytes) {
            if (failing) {
                throw new UncheckedIOException(new IOException("No space left on device"));
            }
            super.put(path, bytes);
        }
    });
    private final GroupCoordinator first = new GroupCoordinator(lake);
    private final GroupCoordinator second = new GroupCoordinator(lake);

    @BeforeEach
    void define() throws IOException {
        lake.topics().define("t", stored -> TopicDefinition.defaults("t"));
    }

    @AfterEach
    void close() {
        first.close();
        second.close();
    }

    private static void commit(GroupCoordinator coordinator, long offset) throws IOException {
        Futures.await(coordinator.with(
                "g", group -> group.submit(record -> record.offsets("t").put(0, new Commit(offset, "")) == null)));
    }

    private static long committed(GroupCoordinator coordinator) throws IOException {
        return Futures.await(coordinator.with(
                "g",
                group -> group.submit(record ->
                        record.offsets("t").getOrDefault(0, new Commit(-1, "")).offset())));
    }

    @Test
    void oneThatWasReplacedNeitherConfirmsNorAnswersFromMemory() throws IOException {
        commit(first, 1);
        commit(second, 2);
        assertThatThrownBy(() -> committed(first)).hasMessageContaining("another front door");
        assertThat(committed(first)).isEqualTo(2);

        assertThatThrownBy(() -> commit(second, 3)).hasMessageContaining("another front door");
        commit(first, 4);
        assertThat(committed(second)).isEqualTo(4);
    }

    @Test
    void aCommitThatWasNotSavedIsNotGivenOut() throws IOException {
        commit(first, 1);
        failing = true;
        assertThatThrownBy(() -> commit(first, 2)).hasMessageContaining("No space");

        assertThat(committed(first)).isEqualTo(1);
    }

    @Test
    void offsetsDoNotOutliveTheirTopic() throws IOException {
        commit(first, 1);
        lake.topics().remove("t", 7);
        define();

        assertThat(committed(first)).isEqualTo(-1);
    }

    @Test
    void aDamagedGroupIsClosedUntilItIsRepaired() throws IOException {
        commit(first, 1);
        String path = lake.store().list("_weir/kafka/groups").get(0).path();
        lake.store()
                .put(
                        path,
                        new String(lake.store().read(path).orElseThrow(), UTF_8)
                                .replace("\"offset\":1", "\"offset\":9")
                                .getBytes(UTF_8));
        assertThatThrownBy(() -> committed(second)).hasMessageContaining("checksum");

        List<Fault> faults = new ArrayList<>();
        new LakeAudit(lake.store(), (store, topic, found) -> {}).topics(faults::add);
        assertThat(faults).map(Fault::path).containsExactly(path);
        TopicRepair.ofNoTopic(lake, faults.get(0), InstantSource.system(), true, line -> {});

        assertThat(committed(second)).isEqualTo(-1);
    }
}
