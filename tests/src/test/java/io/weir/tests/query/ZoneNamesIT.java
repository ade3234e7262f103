package io.weir.tests.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.Minio;
import io.weir.lake.topic.TopicDefinition;
import io.weir.tests.support.Programs;
import io.weir.views.DryRun;
import io.weir.views.Tables;
import io.weir.views.yaml.YamlNode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds zones' abbreviations to the tz database, as Python has it. */
@Tag("engines")
class ZoneNamesIT {
    private static final Set<String> OF_RFC_822 = Set.of("EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT");

    @Test
    void eachIsReadRightlyInItsZoneAndRightlyOrNotAtAllOutsideIt(@TempDir Path folder) throws Exception {
        Path script = Path.of(ZoneNamesIT.class.getResource("zones.py").toURI());
        Map<String, List<String[]>> byZone = Programs.run(Programs.program(
                        folder.resolve("out"), Minio.engine("python").resolve("bin/python"), script))
                .lines()
                .map(line -> line.split("\\|"))
                .filter(time -> ZoneId.getAvailableZoneIds().contains(time[0]))
                .collect(Collectors.groupingBy(time -> time[0]));
        assertThat(byZone).hasSizeGreaterThan(300);
        Set<String> wrong = new TreeSet<>();
        Set<String> unclear = new TreeSet<>();
        byZone.forEach((zone, times) -> {
            String column = "type: timestamp, path: $, on_error: set_null, format: 'yyyy-MM-dd HH:mm:ss z'";
            YamlNode views = YamlNode.parse(
                    Path.of("views.yaml"),
                    "v: {columns: [{name: inside, zone: '%s', %s}, {name: outside, %s}]}"
                            .formatted(zone, column, column),
                    Map.of());
            DryRun run = new DryRun(
                    TopicDefinition.defaults("t")
                            .withTables(Tables.read(null, null, views).toJson()),
                    8,
                    times.size());
            times.forEach(time -> run.add(1, ('"' + time[1] + '"').getBytes(UTF_8)));
            List<List<Object>> rows = run.outcomes().get(0).rows();
            for (int index = 0; index < times.size(); index++) {
                String name = times.get(index)[1].substring("2024-01-01 00:00:00 ".length());
                Instant expected = Instant.ofEpochSecond(Long.parseLong(times.get(index)[2]));
                Object inside = rows.get(index).get(0);
                Object outside = rows.get(index).get(1);
                if (!expected.equals(inside)) {
                    wrong.add(name + " in " + zone + " is " + (inside == null ? "rejected" : "misread"));
                }
                if (outside == null) {
                    unclear.add(name);
                } else if (!expected.equals(outside) && !OF_RFC_822.contains(name)) {
                    wrong.add(name + " of " + zone + " is misread with no zone");
                }
            }
        });
        assertThat(unclear).containsExactly("AST", "BST", "GST", "IST");
        // The JDK knows only the names that zones have now, and the two Koreas once shared one.
        assertThat(wrong)
                .isSubsetOf(
                        "AST in America/Grand_Turk is rejected",
                        "GST in Pacific/Guam is rejected",
                        "GST in Pacific/Saipan is rejected",
                        "KST of Asia/Pyongyang is misread with no zone");
    }
}
