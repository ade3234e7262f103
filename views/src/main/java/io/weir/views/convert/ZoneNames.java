package io.weir.views.convert;

import static java.util.Map.entry;

import java.text.DateFormatSymbols;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What names such as BST mean. The JDK's own parser picks one zone of all that share a name, and then takes that zone's offset
 * on the day, whether the name was that of summer or of winter.
 */
final class ZoneNames {
    /** The names are those of about this time, so it is when they are compared. */
    private static final LocalDateTime REFERENCE = LocalDateTime.of(2025, 1, 15, 12, 0);

    private static final Duration YEAR = Duration.ofDays(366);

    /** Those of RFC 822, the American zones by their names for the whole year, and HDT, which the JDK spells otherwise. */
    private static final Map<String, String> SETTLED = Map.ofEntries(
            entry("UT", "Z"),
            entry("UTC", "Z"),
            entry("GMT", "Z"),
            entry("EST", "-05"),
            entry("EDT", "-04"),
            entry("CST", "-06"),
            entry("CDT", "-05"),
            entry("MST", "-07"),
            entry("MDT", "-06"),
            entry("PST", "-08"),
            entry("PDT", "-07"),
            entry("HDT", "-09"),
            entry("ET", "America/New_York"),
            entry("CT", "America/Chicago"),
            entry("MT", "America/Denver"),
            entry("PT", "America/Los_Angeles"));

    private static final List<Name> NAMES = load();
    private static final Map<Long, String> BY_NUMBER = IntStream.range(0, NAMES.size())
            .boxed()
            .collect(Collectors.toMap(
                    Integer::longValue, number -> NAMES.get(number).text()));

    private ZoneNames() {}

    /** Parses a name as {@link ZoneNameField}. */
    static void appendTo(DateTimeFormatterBuilder builder) {
        builder.appendText(ZoneNameField.INSTANCE, BY_NUMBER);
    }

    /** The offset or zone that the parsed name stands for. Throws {@link DateTimeException} with a reason if there is not one. */
    static ZoneId resolve(TemporalAccessor parsed, LocalDateTime local, ZoneId columnZone) {
        Name name = NAMES.get(parsed.get(ZoneNameField.INSTANCE));
        Optional<Use> use = Optional.ofNullable(name.uses().get(columnZone));
        Optional<ZoneId> own = use.flatMap(there -> there.at(local));
        // The zone may have had another name then. So its own meaning counts first only where it is another than the
        // usual one,
        // or is what its clocks showed.
        boolean decides = SETTLED.containsKey(name.text())
                ? !use.flatMap(Use::atReference).equals(name.general().flatMap(Use::atReference))
                : own.filter(meant -> columnZone
                                .getRules()
                                .isValidOffset(local, meant.getRules().getOffset(local)))
                        .isPresent();
        return own.filter(meant -> decides)
                .or(() -> name.general().flatMap(general -> general.at(local)))
                .or(() -> own)
                .orElseThrow(
                        () -> new DateTimeException(
                                name.general().isPresent()
                                        ? "names the zone " + name.text() + ", which was not in use then"
                                        : "names the zone " + name.text()
                                                + ", which has several meanings; set the column's zone to the place that is meant"));
    }

    private static List<Name> load() {
        Map<String, Map<ZoneId, Use>> byName = new TreeMap<>();
        SETTLED.keySet().forEach(name -> byName.put(name, new HashMap<>()));
        // The JDK has the names of Windhoek's two seasons swapped, and SystemV's zones are no places.
        Set<String> ids = new HashSet<>(ZoneId.getAvailableZoneIds());
        ids.removeIf(id -> id.equals("Africa/Windhoek") || id.startsWith("SystemV"));
        for (String[] row : DateFormatSymbols.getInstance(Locale.US).getZoneStrings()) {
            // After the id come a long and a short name for each season.
            for (int column = 1; column < row.length && ids.contains(row[0]); column++) {
                if (row[column] != null && row[column].matches("\\D{2,}")) {
                    Use use = new Use(ZoneId.of(row[0]), Season.values()[(column - 1) / 2], row[1]);
                    byName.computeIfAbsent(row[column], unused -> new HashMap<>())
                            .putIfAbsent(use.zone(), use);
                }
            }
        }
        DateTimeFormatter jdk = DateTimeFormatter.ofPattern("[zzzz][z]", Locale.US);
        return byName.entrySet().stream()
                .map(entry ->
                        new Name(entry.getKey(), entry.getValue(), general(entry.getKey(), entry.getValue(), jdk)))
                .toList();
    }

    private static Optional<Use> general(String name, Map<ZoneId, Use> uses, DateTimeFormatter jdk) {
        if (SETTLED.containsKey(name)) {
            return Optional.of(new Use(ZoneId.of(SETTLED.get(name)), Season.ALL_YEAR, name));
        }
        if (uses.values().stream().anyMatch(use -> use.season() != Season.ALL_YEAR)) {
            uses.values().removeIf(use -> use.season() == Season.ALL_YEAR);
        }
        // A few zones keep the name of a region whose clocks they have left, so each region goes by its majority.
        Set<Optional<ZoneOffset>> meanings = uses.values().stream()
                .filter(use -> use.atReference().isPresent())
                .collect(Collectors.groupingBy(
                        Use::region, Collectors.groupingBy(Use::atReference, Collectors.counting())))
                .values()
                .stream()
                .map(counts -> Collections.max(counts.entrySet(), Map.Entry.comparingByValue())
                        .getKey())
                .collect(Collectors.toSet());
        if (meanings.size() > 1) {
            return Optional.empty();
        }
        // The JDK knows the chief zone of each name.
        TemporalAccessor parsed = jdk.parseUnresolved(name, new ParsePosition(0));
        ZoneId chief = parsed == null ? null : parsed.query(TemporalQueries.zoneId());
        return uses.values().stream()
                .min(Comparator.comparing((Use use) -> !meanings.contains(use.atReference()))
                        .thenComparing(use -> !use.zone().equals(chief))
                        .thenComparing(use -> use.zone().getId()));
    }

    private enum Season {
        STANDARD,
        DAYLIGHT,
        ALL_YEAR
    }

    /** @param general what it means outside the zones that use it, if that is one thing */
    private record Name(String text, Map<ZoneId, Use> uses, Optional<Use> general) {}

    /** @param region the long name of the zone's standard time */
    private record Use(ZoneId zone, Season season, String region) {
        Optional<ZoneOffset> atReference() {
            return at(REFERENCE).map(meant -> meant.getRules().getOffset(REFERENCE));
        }

        /** Empty for a summer time that the zone did not have within a year of then. */
        Optional<ZoneId> at(LocalDateTime local) {
            if (season == Season.ALL_YEAR) {
                return Optional.of(zone);
            }
            ZoneRules rules = zone.getRules();
            Instant then = local.atZone(zone).toInstant();
            if (season == Season.STANDARD) {
                return Optional.of(rules.getStandardOffset(
                        local.atZone(zone).withLaterOffsetAtOverlap().toInstant()));
            }
            Stream<Instant> changes = Stream.of(
                            rules.previousTransition(then.plusSeconds(1)), rules.nextTransition(then))
                    .filter(Objects::nonNull)
                    .map(ZoneOffsetTransition::getInstant)
                    .filter(change -> Duration.between(change, then).abs().compareTo(YEAR) < 0)
                    .flatMap(change -> Stream.of(change.minusSeconds(1), change));
            return Stream.concat(Stream.of(then), changes)
                    .filter(rules::isDaylightSavings)
                    .findFirst()
                    .map(rules::getOffset);
        }
    }
}
