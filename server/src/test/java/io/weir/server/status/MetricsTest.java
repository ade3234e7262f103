package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.metrics.Meters;
import io.weir.lake.metrics.MetricSample;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Version 0.1.0 wrote owner-status.json, and printed metrics-0.1.0.txt from it, report.json and these commit times. */
class MetricsTest {
    private static final Pattern SERIES = Pattern.compile("weir_(\\w+)(.*) (\\S+)");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"((?:[^\"\\\\]|\\\\.)*)\"");

    private final Meters meters = new Meters();
    private OwnerStatus ownerStatus;
    private Metrics metrics;
    private String released;

    @BeforeEach
    void observe() throws IOException {
        LongStream.of(-5, 500, 501, 1_000_000, 61_000_000)
                .forEach(meters.of("orders").commits()::record);
        meters.of("unowned");
        ownerStatus = JsonRecords.decode("", resource("owner-status.json").getBytes(UTF_8), OwnerStatus.class);
        metrics = new Metrics(
                new StatusCollector.Observation(
                        StatusReport.fromJson(resource("report.json")), Map.of("orders", ownerStatus)),
                meters.commitTimes(topic -> true));
        released = resource("metrics-0.1.0.txt");
    }

    @Test
    void prometheusGetsTheSeriesAndValuesOfTheRelease() {
        assertThat(parse(metrics.text()).stream()
                        .filter(MetricsTest::wasReleased)
                        .map(MetricsTest::withUnorderedLabels))
                .containsExactlyInAnyOrderElementsOf(parse(released).stream()
                        .map(MetricsTest::withUnorderedLabels)
                        .toList());
    }

    @Test
    void eachFamilyHasTheTypeAndHelpOfTheRelease() {
        assertThat(comments(metrics.text())).containsExactlyInAnyOrderElementsOf(comments(released));
    }

    @Test
    void flinkGetsTheSameSeriesWithTheirLabelsInTheOrderOfTheRelease() {
        assertThat(metrics.samples()).filteredOn(MetricsTest::wasReleased).containsExactlyElementsOf(parse(released));
        assertThat(meters.commitSamples())
                .containsExactlyElementsOf(parse(released).stream()
                        .filter(sample -> sample.name().startsWith("commit_seconds"))
                        .toList());
    }

    @Test
    void anOwnersStatusHasTheJsonOfTheRelease() throws IOException {
        assertThat(JsonRecords.encode(ownerStatus)).asString(UTF_8).isEqualTo(resource("owner-status.json"));
    }

    private static boolean wasReleased(MetricSample sample) {
        return Collections.disjoint(sample.labels(), List.of("damage", "compaction", "erasure"));
    }

    private static List<String> comments(String text) {
        return text.lines().filter(line -> line.startsWith("#")).toList();
    }

    private static List<MetricSample> parse(String text) {
        List<MetricSample> samples = new ArrayList<>();
        for (String line : text.lines().filter(line -> !line.startsWith("#")).toList()) {
            Matcher series = SERIES.matcher(line);
            assertThat(series.matches()).as(line).isTrue();
            List<String> labels = new ArrayList<>();
            for (Matcher label = LABEL.matcher(series.group(2)); label.find(); ) {
                labels.addAll(List.of(label.group(1), label.group(2).translateEscapes()));
            }
            samples.add(new MetricSample(series.group(1), labels, Double.parseDouble(series.group(3))));
        }
        return samples;
    }

    private static String withUnorderedLabels(MetricSample sample) {
        Map<String, String> labels = new TreeMap<>();
        for (int index = 0; index < sample.labels().size(); index += 2) {
            labels.put(sample.labels().get(index), sample.labels().get(index + 1));
        }
        return sample.name() + labels + " " + sample.value();
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = MetricsTest.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
