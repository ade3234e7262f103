package io.weir.lake.metrics;

import java.math.BigDecimal;
import java.util.List;

/**
 * The present value of one series.
 *
 * @param name without the {@code weir} that each form of output puts before it
 * @param labels names and values in turn
 */
public record MetricSample(String name, List<String> labels, double value) {
    public MetricSample(String name, List<String> labels, long value) {
        this(name, labels, (double) value);
    }

    /** A finite number, with no exponent and no needless zeros. */
    public static String text(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }
}
