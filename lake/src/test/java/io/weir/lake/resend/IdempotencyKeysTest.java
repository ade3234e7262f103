package io.weir.lake.resend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.task.InlineScheduler;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Keys through the real owner, writer and committer, under a clock that the test moves. */
class IdempotencyKeysTest {
    private static final Duration WINDOW = Duration.ofMinutes(30);
    private static final int KEYS_PER_COMMIT = 500;
    private static final Limits FEW_IN_THE_HEAP =
            new Limits(1000, 1000, 1000, 10, 10, 1 << 30, KEYS_PER_COMMIT + 10, 1 << 30);
    private static final Scheduler AT_ONCE = new InlineScheduler(true);

    private final MemoryStore store = new MemoryStore(false);
    private final Lake lake = new Lake(store);
    private Instant now = Instant.parse("2026-03-01T10:00:00Z");
    private TopicOwner owner = claim();
    private int keys;

    IdempotencyKeysTest() throws IOException {}

    private TopicOwner claim() throws IOException {
        return TopicOwner.claim(
                new OwnerContext(
                        lake, 1, new NodeAddress("", "", 0), FEW_IN_THE_HEAP, WINDOW, () -> now, AT_ONCE, topic -> {}),
                lake.topics().define("t", stored -> TopicDefinition.defaults("t")));
    }

    private static BitSet rejected(int key) {
        return BitSet.valueOf(new long[] {key * 31L << 45});
    }

    private AppendResult send(int key, long fingerprint) throws RefusedException {
        return owner.append(List.of(), new Receipt(Receipt.REQUEST + key, 0, 64, fingerprint, rejected(key), 0))
                .join();
    }

    private void aMinuteOfKeys(boolean ownerLooks) throws Exception {
        for (int count = 0; count < KEYS_PER_COMMIT; count++) {
            now = now.plusMillis(60_000 / KEYS_PER_COMMIT);
            assertThat(send(keys, keys++)).isInstanceOf(AppendResult.Stored.class);
        }
        try (Stager stager = new Stager(lake, rowBytes -> null, 1 << 20);
                Committer committer = new Committer(lake, AT_ONCE, () -> now, WINDOW, topic -> {})) {
            for (List<TopicBatch> entry = owner.poll(); !entry.isEmpty(); entry = owner.poll()) {
                stager.write(entry.get(0));
            }
            stager.seal().forEach(committer::submit);
        }
        if (ownerLooks) {
            owner.checkpointed();
        }
    }

    @Test
    void everyKeyOfTheWindowIsKnownThoughFewAreInTheHeapAlsoToTheNextOwner() throws Exception {
        for (int minute = 0; minute < 25; minute++) {
            aMinuteOfKeys(true);
        }
        for (int round = 0; round < 2; round++) {
            for (int key = 0; key < keys; key++) {
                assertThat(send(key, key)).isEqualTo(new AppendResult.Duplicate(rejected(key)));
            }
            assertThatThrownBy(() -> send(7, 8))
                    .hasFieldOrPropertyWithValue("reason", RefusedException.Reason.CONFLICT);
            owner = claim();
        }
        assertThat(store.list("_weir/topics/t/receipts")).hasSizeLessThan(8);
    }

    @Test
    void aKeyIsFreeAgainAfterTheWindowAndItsFileGoes() throws Exception {
        aMinuteOfKeys(true);
        now = now.plus(WINDOW).minusSeconds(30);

        assertThat(send(0, -1)).isInstanceOf(AppendResult.Stored.class);
        assertThat(send(keys - 1, keys - 1)).isInstanceOf(AppendResult.Duplicate.class);

        aMinuteOfKeys(true);
        assertThat(send(0, -1)).isInstanceOf(AppendResult.Duplicate.class);
        assertThat(lake.decisions("t").last().orElseThrow().keys())
                .extracting(KeyRun::keys)
                .containsExactly(KEYS_PER_COMMIT + 1);
        assertThat(store.list("_weir/topics/t/receipts")).hasSize(1);
    }

    @Test
    void aKeyIsFoundThoughItsRunWasMergedSinceTheOwnerLooked() throws Exception {
        for (int minute = 0; minute < 4; minute++) {
            aMinuteOfKeys(minute < 3);
        }
        assertThat(store.list("_weir/topics/t/receipts")).hasSize(1);

        assertThat(send(0, 0)).isInstanceOf(AppendResult.Duplicate.class);
    }

    @Test
    void aDamagedKeyIsNeverTakenForANewOne() throws Exception {
        aMinuteOfKeys(true);
        String run = store.list("_weir/topics/t/receipts").get(0).path();
        Arrays.fill(store.read(run).orElseThrow(), 0, KEYS_PER_COMMIT * KeyRecord.BYTES, (byte) 1);

        assertThatThrownBy(() -> send(0, 0)).hasMessageContaining("run weir repair");
    }
}
