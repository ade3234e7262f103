package io.weir.lake.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MetersTest {
    @Test
    void aBucketHoldsItsBoundAndAllBelow() {
        DurationRecorder histogram = new DurationRecorder();
        LongStream.of(-5, 500, 501, 1000, 61_000_000).forEach(histogram::record);

        assertThat(histogram.snapshot().samples("wait", "t"))
                .contains(
                        new MetricSample("wait_bucket", List.of("topic", "t", "le", "0.0005"), 2),
                        new MetricSample("wait_bucket", List.of("topic", "t", "le", "0.001"), 4),
                        new MetricSample("wait_bucket", List.of("topic", "t", "le", "60"), 4),
                        new MetricSample("wait_bucket", List.of("topic", "t", "le", "+Inf"), 5),
                        new MetricSample("wait_sum", List.of("topic", "t"), 61.002001),
                        new MetricSample("wait_count", List.of("topic", "t"), 5));
    }

    @Test
    void aRateFollowsASteadyFlowAndFallsToZeroAfterIt() {
        Rate rate = new Rate();
        for (long millis = 100_000; millis < 130_500; millis += 100) {
            rate.add(millis, 20);
        }

        assertThat(rate.perSecond(130_500)).isEqualTo(200);
        assertThat(rate.perSecond(135_000)).isEqualTo(100);
        assertThat(rate.perSecond(140_000)).isZero();
    }
}
