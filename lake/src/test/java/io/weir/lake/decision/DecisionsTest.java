package io.weir.lake.decision;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DecisionsTest {
    private final Store store = new MemoryStore(false);

    private static Manifest manifest(long nextOffset) {
        return new Manifest(
                "t",
                1,
                Instant.parse("2026-03-01T10:00:00.123456Z"),
                List.of(nextOffset),
                List.of(),
                List.of(),
                List.of());
    }

    private static Decision deciding(Manifest manifest) {
        return Decision.none(1).next().commit(manifest, Map.of()).build();
    }

    @Test
    void aLeftoverManifestIsNeverTakenForTheDecidedOne() throws IOException {
        Decisions decisions = new Lake(store).decisions("t");
        decisions.manifests().create(1, manifest(4));
        Decision decision = deciding(manifest(10));

        assertThatThrownBy(() -> decisions.decide(decision)).hasMessageEndingWith("manifest 1 comes after it");
        assertThatThrownBy(() -> decisions.finish(decision))
                .hasMessageEndingWith("00001.json: is not the manifest that was decided");
        assertThatThrownBy(() -> decisions.covers(decision, LogMark.START)).isInstanceOf(CorruptLakeException.class);
    }

    @Test
    void theDecidedManifestCountsHoweverItIsSpelt() throws IOException {
        Decisions decisions = new Lake(store).decisions("t");
        String spaced = new String(JsonRecords.encode(manifest(10)), UTF_8).replace(",", ", ");
        store.put(decisions.manifests().path(1), spaced.getBytes(UTF_8));

        assertThat(decisions.isFinished(deciding(manifest(10)))).isTrue();
    }

    @Test
    void noFlippedBitChangesADecisionUnnoticed() throws IOException {
        Decision decision = deciding(manifest(10)).next().build();
        byte[] sound = JsonRecords.encode(decision);
        for (int bit = 0; bit < sound.length * Byte.SIZE; bit++) {
            byte[] damaged = sound.clone();
            damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            try {
                assertThat(JsonRecords.decode("d", damaged, Decision.class)).isEqualTo(decision);
            } catch (CorruptLakeException noticed) {
                assertThat(noticed).isNotInstanceOf(CorruptLakeException.UnknownFormatException.class);
            }
        }
    }
}
