package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Frames;
import io.weir.lake.message.LittleEndian;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.VectorValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares the one-pass extractor with Jackson's tree and the JDK's own parsers. */
class ExtractionPropertyTest {
    private static final ObjectMapper TREES = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();
    private static final String REJECTED = "rejected";
    private static final List<String> TYPES =
            List.of("json", "json", "long", "list<json>", "map<string,json>", "row<a json, b list<json>>", "string");

    /** A tree cannot hold such exponents, and keeps half a surrogate pair. */
    private static final Pattern BEYOND_A_TREE =
            Pattern.compile("[eE][-+]?\\d{4}|\\\\u(?!d83d\\\\ude00|(?<=\\\\ud83d\\\\u)de00)[dD]");

    private final RandomJson json = new RandomJson(1);

    @Test
    void agreesWithATreeOnRandomAndDamagedJson() {
        int values = 0;
        int malformed = 0;
        for (int round = 0; round < 200; round++) {
            // Several views share the index, so that their names and wildcards overlap.
            JsonProjection projection = new JsonProjection();
            List<Probe> probes =
                    Stream.generate(() -> probe(projection)).limit(6).toList();
            JsonIndex jsonIndex = new JsonIndex(projection, 256);
            String pattern = "";
            for (int message = 0; message < 160; message++) {
                // The index expects the template of earlier messages, or else their names: half the rounds keep to one.
                boolean fresh = message == 0 || (round % 2 == 0 && message % 4 == 0);
                pattern = fresh ? json.pattern() : pattern;
                byte[] sound = json.fill(pattern).getBytes(UTF_8);
                byte[] payload = message < 2 || message % 2 == 0 ? sound : json.damage(sound);
                String shown = new String(payload, UTF_8);
                if (BEYOND_A_TREE.matcher(shown.replace("\\\\", "_")).find()) {
                    continue;
                }
                JsonNode tree = tree(payload);
                Frames frames = frames(payload);
                try {
                    jsonIndex.read(frames.bytes(), frames.payloadStart(), frames.payloadLength());
                } catch (MismatchException e) {
                    assertThat(tree).as(shown).isNull();
                    assertThat(e.reason())
                            .as(shown)
                            .isEqualTo(complaint(new JsonIndex(projection, 256), payload, payload.length));
                    malformed++;
                    continue;
                }
                assertThat(tree).as(shown).isNotNull();
                for (Probe probe : probes) {
                    Object actual = normal(probe.field.type(), value(probe.rows, jsonIndex, frames));
                    assertThat(actual)
                            .as("%s %s of %s", probe.field, probe.path, shown)
                            .isEqualTo(expected(probe, tree));
                    values += actual == null || actual == REJECTED || actual.equals(List.of()) ? 0 : 1;
                }
            }
        }
        assertThat(List.of(values, malformed)).allMatch(count -> count > 2000);
    }

    @Test
    void expectedTextIsNotReadPastTheEndOfItsMessage() {
        String message = "{\"a\":1, \"b\" : {\"a\":12345678901.25, \"c\":[\"é傘\",false], \"d\":\"text\"} }";
        byte[] bytes = (message + " ".repeat(64)).getBytes(UTF_8);
        int whole = message.getBytes(UTF_8).length;
        JsonProjection projection = new JsonProjection();
        projection.member("b").member("a");
        JsonIndex jsonIndex = new JsonIndex(projection, 256);
        for (int length = 1; length < whole; length++) {
            jsonIndex.read(bytes, 0, whole);
            jsonIndex.read(bytes, 0, whole);
            assertThat(complaint(jsonIndex, bytes, length))
                    .isNotNull()
                    .isEqualTo(complaint(new JsonIndex(projection, 256), Arrays.copyOf(bytes, length), length));
        }
    }

    @Test
    void takesAsTextWhatTheJdkDecodes() {
        JsonIndex jsonIndex = new JsonIndex(new JsonProjection(), 256);
        byte[] bytes = ("{\"a\":\"1234\"}" + " ".repeat(64)).getBytes(UTF_8);
        CharsetDecoder decoder = UTF_8.newDecoder();
        for (int first = 0x80; first <= 0xFF; first++) {
            for (int second : new int[] {'x', 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xFF}) {
                for (int rest : new int[] {0x7878, 0x7880, 0x78BF, 0x78C0, 0x8080, 0xC080}) {
                    LittleEndian.writeInt(bytes, 6, 0x78787878);
                    jsonIndex.read(bytes, 0, 12);
                    jsonIndex.read(bytes, 0, 12);
                    LittleEndian.writeInt(bytes, 6, first | second << 8 | rest << 16);
                    boolean text = !decoder.reset()
                            .decode(ByteBuffer.wrap(bytes), CharBuffer.allocate(bytes.length), true)
                            .isError();
                    assertThat(complaint(jsonIndex, bytes, 12) == null)
                            .as(HexFormat.of().formatHex(bytes, 6, 10))
                            .isEqualTo(text);
                }
            }
        }
    }

    private static String complaint(JsonIndex jsonIndex, byte[] bytes, int length) {
        try {
            jsonIndex.read(bytes, 0, length);
            return null;
        } catch (MismatchException e) {
            return e.reason();
        }
    }

    private record Probe(Field field, JsonPath path, ViewRows rows) {}

    private Probe probe(JsonProjection projection) {
        JsonPath path = JsonPath.PAYLOAD;
        for (int step = json.random.nextInt(4); step > 0; step--) {
            path = path.then(
                    switch (json.random.nextInt(path.steps().isEmpty() ? 3 : 4)) {
                        case 0 -> new JsonPath.Wildcard();
                        case 3 -> new JsonPath.Index(json.random.nextInt(4) - 2);
                        default -> new JsonPath.Name(json.pick(RandomJson.NAMES));
                    });
        }
        String type = path.hasWildcard() ? "list<" + json.pick(TYPES) + ">" : json.pick(TYPES);
        return new Probe(
                TypeText.parse("v", type), path, rows("type: '" + type + "', path: \"" + path + "\"", projection));
    }

    private static ViewRows rows(String column, JsonProjection projection) {
        return new ViewRows(
                TestLake.tables("views: {v: {columns: [{name: v, " + column + "}]}}")
                        .activeViews()
                        .get(0),
                projection);
    }

    private static Frames frames(byte[] payload) {
        // Other messages follow, so that reading past the end would show, and fast paths have the room they need.
        Frames frames = new BatchBuilder(0, 0)
                .add(null, Map.of(), payload)
                .add(null, Map.of(), payload)
                .add(null, Map.of(), new byte[64])
                .build(0, 0)
                .frames();
        frames.next();
        return frames;
    }

    private static Object value(ViewRows rows, JsonIndex jsonIndex, Frames frames) {
        try {
            rows.add(jsonIndex, 0, frames, () -> {});
            return VectorValues.get(
                    rows.table().columns().get(0).type(), rows.rows().field(0), 0);
        } catch (MismatchException e) {
            return REJECTED;
        } finally {
            rows.clear();
        }
    }

    private static JsonNode tree(byte[] payload) {
        try {
            JsonNode tree = TREES.readTree(
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(payload)).toString());
            return tree.isMissingNode() ? null : tree;
        } catch (IOException e) {
            return null;
        }
    }

    /** JSON columns as trees. A string from a number has the number's own spelling, which a tree has lost. */
    private static Object normal(Type type, Object value) {
        if (value instanceof List<?> list) {
            return list.stream()
                    .map(item -> normal(((Type.ListOf) type).element().type(), item))
                    .toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            map.forEach((key, item) -> entries.put(
                    key,
                    normal(
                            type instanceof Type.Row row
                                    ? row.fields().get(key.equals("a") ? 0 : 1).type()
                                    : Type.Scalar.JSON,
                            item)));
            return entries;
        }
        if (value instanceof String text && value != REJECTED) {
            return type == Type.Scalar.JSON ? tree(text.getBytes(UTF_8)) : numberOrText(text);
        }
        return value;
    }

    private static Object numberOrText(String text) {
        return text.matches("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?") ? new BigDecimal(text).stripTrailingZeros() : text;
    }

    private static Object expected(Probe probe, JsonNode tree) {
        List<JsonNode> nodes = List.of(tree);
        for (JsonPath.Step step : probe.path.steps()) {
            List<JsonNode> next = new ArrayList<>();
            for (JsonNode node : nodes) {
                if (step instanceof JsonPath.Name name) {
                    next.add(node.get(name.value()));
                } else if (step instanceof JsonPath.Index index) {
                    next.add(node.get((int) (index.value() < 0 ? node.size() + index.value() : index.value())));
                } else {
                    node.forEach(next::add);
                }
            }
            nodes = next.stream().filter(Objects::nonNull).toList();
        }
        try {
            return convert(
                    probe.field.type(),
                    probe.path.hasWildcard()
                            ? TREES.createArrayNode().addAll(nodes)
                            : nodes.isEmpty() ? null : nodes.get(0));
        } catch (IllegalArgumentException | ArithmeticException e) {
            return REJECTED;
        }
    }

    private static Object convert(Type type, JsonNode node) {
        if (node == null || node.isNull() || type == Type.Scalar.JSON) {
            return node == null || node.isNull() ? null : node;
        }
        Map<Object, Object> entries = new HashMap<>();
        if (type instanceof Type.ListOf list && node.isArray()) {
            return node.valueStream()
                    .map(item -> convert(list.element().type(), item))
                    .toList();
        } else if (type instanceof Type.MapOf && node.isObject()) {
            node.properties()
                    .forEach(entry -> entries.put(entry.getKey(), convert(Type.Scalar.JSON, entry.getValue())));
            return entries;
        } else if (type instanceof Type.Row row && node.isObject()) {
            row.fields().forEach(field -> entries.put(field.name(), convert(field.type(), node.get(field.name()))));
            return entries;
        } else if (type == Type.Scalar.STRING && node.isValueNode()) {
            return numberOrText(node.asText());
        } else if (type == Type.Scalar.LONG && node.isValueNode()) {
            return new BigDecimal(node.asText().strip()).longValueExact();
        }
        throw new IllegalArgumentException();
    }

    private void compare(String column, int count, Supplier<String> inputs, Function<String, Object> oracle) {
        JsonProjection projection = new JsonProjection();
        ViewRows rows = rows(column + ", path: $", projection);
        JsonIndex jsonIndex = new JsonIndex(projection, 256);
        for (int index = 0; index < count; index++) {
            String input = inputs.get();
            Object expected;
            try {
                expected = oracle.apply(input);
            } catch (ArithmeticException e) {
                expected = REJECTED;
            }
            Frames frames = frames(input.getBytes(UTF_8));
            jsonIndex.read(frames.bytes(), frames.payloadStart(), frames.payloadLength());
            assertThat(value(rows, jsonIndex, frames))
                    .as("%s of %s", column, input)
                    .isEqualTo(expected);
        }
    }

    @Test
    void readsNumbersAsBigDecimalDoes() {
        compare("type: long", 5000, json::number, text -> new BigDecimal(text).longValueExact());
        compare("type: double", 10_000, json::number, text -> {
            double value = Double.parseDouble(text);
            return Double.isInfinite(value) || (value == 0 && new BigDecimal(text).signum() != 0) ? REJECTED : value;
        });
        for (RoundingMode mode : RoundingMode.values()) {
            String round = mode == RoundingMode.UNNECESSARY ? "" : ", round: " + mode;
            for (int[] size : new int[][] {{18, 2}, {19, 0}, {38, 6}, {38, 38}}) {
                compare("type: 'decimal(" + size[0] + "," + size[1] + ")'" + round, 1000, json::number, text -> {
                    BigDecimal value = new BigDecimal(text).setScale(size[1], mode);
                    return value.precision() > size[0] ? REJECTED : value;
                });
            }
        }
    }

    @Test
    void readsShortNumbersAsBigDecimalDoes() {
        Supplier<String> numbers = () -> {
            String digits = Long.toString(json.random.nextLong(1L << json.random.nextInt(1, 32)));
            String plain = new BigDecimal(digits)
                    .movePointLeft(json.random.nextInt(3) * json.random.nextInt(5))
                    .toPlainString();
            return json.pick(List.of("", "-")) + plain + json.pick(List.of("", "", "", "e1", "E-2", "e+0"));
        };
        compare("type: int", 10_000, numbers, text -> (long) new BigDecimal(text).intValueExact());
        compare("type: double", 10_000, numbers, Double::parseDouble);
        for (int[] size : new int[][] {{4, 2}, {3, 3}, {8, 0}, {18, 10}, {18, 11}}) {
            compare("type: 'decimal(" + size[0] + "," + size[1] + ")'", 5000, numbers, text -> {
                BigDecimal value = new BigDecimal(text).setScale(size[1], RoundingMode.UNNECESSARY);
                return value.precision() > size[0] ? REJECTED : value;
            });
        }
    }

    /** A column that names its format takes no fast path, and is itself compared with java.time below. */
    @Test
    void aTimeReadsTheSameAfterOthersOfItsMinute() {
        JsonProjection projection = new JsonProjection();
        ViewRows plain = rows("type: timestamp, format: iso8601, path: $", projection);
        JsonIndex jsonIndex = new JsonIndex(projection, 256);
        for (String minute : List.of("2026-03-01T23:59", "1969-12-31T00:00", "9999-12-31T23:59", "2026-03-01T24:00")) {
            Supplier<String> times = () -> {
                String fraction = ".000123456".substring(0, json.random.nextInt(11));
                String time = minute + ":" + json.random.nextInt(7) + json.random.nextInt(2) * 9 + fraction + "Z";
                String damaged =
                        new String(json.damage(time.getBytes(UTF_8)), UTF_8).replaceAll("[\"\\\\\\p{Cntrl}]", "");
                return '"' + (json.random.nextBoolean() ? time : damaged) + '"';
            };
            compare("type: timestamp", 5000, times, text -> {
                Frames frames = frames(text.getBytes(UTF_8));
                jsonIndex.read(frames.bytes(), frames.payloadStart(), frames.payloadLength());
                return value(plain, jsonIndex, frames);
            });
        }
    }

    @Test
    void readsTimesAsJavaTimeDoes() {
        Supplier<String> times = () -> '"'
                + Instant.ofEpochSecond(
                                json.random.nextLong(-62_000_000_000L, 253_000_000_000L),
                                json.random.nextInt(1_000_000_000))
                        .atOffset(ZoneOffset.ofTotalSeconds(900 * json.random.nextInt(-56, 57)))
                        .format(DateTimeFormatter.ISO_OFFSET_DATE_TIME)
                + '"';
        compare(
                "type: timestamp",
                5000,
                times,
                text -> OffsetDateTime.parse(text.replace("\"", "")).toInstant().truncatedTo(ChronoUnit.MICROS));
        compare("type: timestamp, format: epoch_ms", 5000, json::number, text -> {
            long micros = new BigDecimal(text)
                    .movePointRight(3)
                    .setScale(0, RoundingMode.FLOOR)
                    .longValueExact();
            Instant time = Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
            int year = time.atOffset(ZoneOffset.UTC).getYear();
            return year < 1 || year > 9999 ? REJECTED : time;
        });
    }

    @Test
    void neverCrashesOnADamagedTime() {
        for (String type : List.of("timestamp, zone: Europe/Berlin", "date", "time")) {
            byte[] sound =
                    (type.equals("time") ? "23:59:59.5" : "2024-02-29T23:59:59.5+05:30[Asia/Kolkata]").getBytes(UTF_8);
            DryRun run = new DryRun(
                    TestLake.topic("views: {v: {columns: [{name: v, path: $, type: " + type + "}]}}"), 256, 0);
            for (int index = 0; index < 3000; index++) {
                run.add(index, ('"' + new String(json.damage(sound), UTF_8) + '"').getBytes(UTF_8));
            }
            assertThat(run.outcomes().get(0).counts().rejected()).isGreaterThan(1000);
        }
    }

    @Test
    void rejectsHugeNumbersAndSurvivesDeepNesting(@TempDir Path folder) throws Exception {
        String views = Stream.of("long", "double", "float", "'decimal(38,2)'", "timestamp, format: epoch_s", "boolean")
                .map(type -> "v" + Math.abs(type.hashCode()) + ": {columns: [{name: v, type: " + type + "}]}")
                .collect(Collectors.joining(", ", "views: {", "}"));
        String[] payloads = Stream.of(
                        "1e999999999",
                        "-1e99999999999999999999999",
                        "9".repeat(2_000_000),
                        "1e" + "9".repeat(2_000_000),
                        "[".repeat(1_000_000) + "]".repeat(1_000_000),
                        "{\"v\":".repeat(1_000_000))
                .map(value -> "{\"v\":" + value + "}")
                .toArray(String[]::new);
        assertThat(new TestLake(folder).write(views, payloads).views().values())
                .hasSize(6)
                .containsOnly(new ViewCounts(1, 0, 0, payloads.length, 0, null, null));
    }
}
