package io.weir.sql.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotThinningTest {
    @Test
    void fewSnapshotsSpanAnHour() {
        List<Long> kept = new ArrayList<>();
        for (long millis = 0; millis < Duration.ofHours(3).toMillis(); millis += 1000) {
            kept.add(millis);
            kept.removeAll(
                    SnapshotThinning.expired(kept).stream().map(kept::get).toList());

            assertThat(kept.size()).isLessThan(80);
            assertThat(millis - kept.get(0)).isBetween(Math.min(millis, 3_600_000), 4_200_000L);
            assertThat(kept).contains(Math.max(0, millis - 49_000));
        }
    }
}
