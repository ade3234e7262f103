package io.weir.sources.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.SchemaText;
import io.weir.sources.registry.RegistryException.Code;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaValidationException;
import org.apache.avro.SchemaValidatorBuilder;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LakeRegistryTest {
    @TempDir
    Path folder;

    private LakeRegistry door() throws IOException {
        return new LakeRegistry(new FolderStore(folder));
    }

    private static SchemaRequest avro(String text, SchemaRequest.Reference... references) {
        return new SchemaRequest(SchemaText.Language.AVRO, text.replace('\'', '"'), List.of(references));
    }

    private static SchemaRequest record(String name, String fields, SchemaRequest.Reference... references) {
        return avro("{'type': 'record', 'name': '" + name + "', 'fields': [" + fields + "]}", references);
    }

    private static void assertRefused(Code code, ThrowableAssert.ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        RegistryException.class, e -> assertThat(e.code()).isEqualTo(code));
    }

    @Test
    void doorsThatRegisterAtOnceNeverShareAnIdOrAVersion() throws Exception {
        door().configure("s", Compatibility.NONE);
        List<Callable<Map<Integer, Integer>>> doors = new ArrayList<>();
        for (int seed = 0; seed < 4; seed++) {
            List<Integer> order = new ArrayList<>(IntStream.range(0, 25).boxed().toList());
            Collections.shuffle(order, new Random(seed / 2));
            LakeRegistry door = door();
            doors.add(() -> {
                Map<Integer, Integer> ids = new HashMap<>();
                for (int schema : order) {
                    ids.put(schema, door.register("s", record("R" + schema, "")));
                }
                return ids;
            });
        }
        ExecutorService threads = Executors.newFixedThreadPool(doors.size());
        Set<Map<Integer, Integer>> answers = new HashSet<>();
        for (Future<Map<Integer, Integer>> answer : threads.invokeAll(doors)) {
            answers.add(answer.get());
        }
        threads.shutdown();

        assertThat(answers).hasSize(1);
        for (Map.Entry<Integer, Integer> id : answers.iterator().next().entrySet()) {
            assertThat(door().show(id.getValue(), false).text()).contains("\"R" + id.getKey() + "\"");
        }
        assertThat(door().subjects().require("s", false))
                .map(Subjects.Version::number)
                .isEqualTo(IntStream.rangeClosed(1, 25).boxed().toList());
    }

    /** The registry asks {@code SchemaCompatibility}. This asks Avro's other checker, which goes by the resolving grammar. */
    @Test
    void avrosVerdictsAreThoseOfAvrosValidator() throws Exception {
        Random random = new Random(1);
        String[] types = {
            "'int'",
            "'long'",
            "'double'",
            "'string'",
            "'bytes'",
            "['null', 'int']",
            "['null', 'long', 'string']",
            "{'type': 'array', 'items': 'int'}",
            "{'type': 'map', 'values': 'long'}"
        };
        String[] defaults = {"1", "1", "1.5", "''", "''", "null", "null", "[]", "{}"};
        LakeRegistry registry = door();
        int refused = 0;
        for (Compatibility level : Compatibility.values()) {
            for (int round = 0; round < 6; round++) {
                String subject = level + "-" + round;
                if (level != Compatibility.BACKWARD) {
                    registry.configure(subject, level);
                }
                List<Schema> newestFirst = new ArrayList<>();
                int[] chosen = random.ints(3, 0, types.length).toArray();
                for (int step = 0; step < 8; step++) {
                    chosen[random.nextInt(3)] = random.nextBoolean() ? random.nextInt(types.length) : chosen[0];
                    SchemaRequest next = record(
                            "R",
                            IntStream.range(0, 3)
                                    .filter(field -> random.nextInt(4) > 0)
                                    .mapToObj(field -> "{'name': 'f" + field + "', 'type': " + types[chosen[field]]
                                            + (random.nextBoolean() ? ", 'default': " + defaults[chosen[field]] : "")
                                            + "}")
                                    .collect(Collectors.joining(",")));
                    Schema schema = new Schema.Parser().parse(next.text());
                    boolean allowed = allows(level, schema, newestFirst);
                    assertThat(registry.problems(subject, next, Optional.empty())
                                    .isEmpty())
                            .as("%s of %s after %s", level, schema, newestFirst)
                            .isEqualTo(allowed);
                    if (allowed && !newestFirst.contains(schema)) {
                        registry.register(subject, next);
                        newestFirst.add(0, schema);
                    }
                    refused += allowed ? 0 : 1;
                }
            }
        }
        assertThat(refused).isBetween(60, 270);
    }

    private static boolean allows(Compatibility level, Schema next, List<Schema> newestFirst) {
        SchemaValidatorBuilder builder = level.name().startsWith("BACKWARD")
                ? new SchemaValidatorBuilder().canReadStrategy()
                : level.name().startsWith("FORWARD")
                        ? new SchemaValidatorBuilder().canBeReadStrategy()
                        : new SchemaValidatorBuilder().mutualReadStrategy();
        try {
            (level.name().endsWith("TRANSITIVE") ? builder.validateAll() : builder.validateLatest())
                    .validate(next, newestFirst);
            return true;
        } catch (SchemaValidationException e) {
            return level == Compatibility.NONE;
        }
    }

    @Test
    void referencesHoldTheirTargetsAndAnIdOutlivesItsSubject() throws Exception {
        LakeRegistry registry = door();
        SchemaRequest.Reference inner = new SchemaRequest.Reference("Inner", "inner", -1);
        SchemaRequest outer = record("Outer", "{'name': 'i', 'type': 'Inner'}", inner);
        assertRefused(Code.INVALID_SCHEMA, () -> registry.register("outer", outer));
        registry.register("inner", record("Inner", ""));
        int id = registry.register("outer", outer);

        assertThat(registry.register("another", avro(" " + outer.text().replace(": ", ":"), inner)))
                .isEqualTo(id);
        assertThat(registry.show(id, false).references())
                .containsExactly(new SchemaRequest.Reference("Inner", "inner", 1));
        assertRefused(Code.STILL_REFERENCED, () -> registry.delete("inner", OptionalInt.empty(), false));
        assertRefused(Code.SUBJECT_NOT_DELETED, () -> registry.delete("outer", OptionalInt.empty(), true));
        assertThat(registry.delete("outer", OptionalInt.of(Subjects.LATEST), false))
                .containsExactly(1);
        assertRefused(Code.SUBJECT_NOT_FOUND, () -> registry.lookUp("outer", outer, false));
        registry.delete("outer", OptionalInt.empty(), true);
        assertThat(door().schema(id).orElseThrow().imports()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PROTOBUF | message M { optional int32 a = 1; } | message M { optional int64 b = 1; optional bool c = 2; } |
            PROTOBUF | message M { optional int32 a = 1; } | message M { optional string a = 1; }                     | FIELD_TYPE_CHANGED
            PROTOBUF | message M {}                        | message M { required int32 a = 1; }                      | REQUIRED_FIELD_ADDED
            PROTOBUF | message M {} message N {}           | message M {}                                             | MESSAGE_REMOVED
            JSON     | {"type": "integer"}                 | {"type": ["number", "null"]}                             |
            JSON     | {"properties": {"a": {}}}           | {"properties": {"a": {"type": "string"}}}                | TYPE_NARROWED at #/properties/a
            JSON     | {}                                  | {"required": ["a"]}                                      | REQUIRED_PROPERTY_ADDED
            """)
    void theOtherLanguagesHaveVerdictsToo(SchemaText.Language language, String before, String after, String problem)
            throws Exception {
        door().register("s", new SchemaRequest(language, before, List.of()));
        String problems =
                String.join("", door().problems("s", new SchemaRequest(language, after, List.of()), Optional.empty()));
        assertThat(problems).contains(problem == null ? "" : problem).matches(problem == null ? "" : ".+");
    }

    @Test
    void aCycleOrAnEndlessChainOfReferencesIsRefused() {
        SchemaRequest start = avro("'int'", new SchemaRequest.Reference("a", "a", 1));
        assertThatThrownBy(() -> start.resolve(reference -> Optional.of(start))).hasMessageContaining("cycle");
        assertThatThrownBy(() -> start.resolve(reference ->
                        Optional.of(avro("'int'", new SchemaRequest.Reference("a", "a", reference.version() + 1)))))
                .hasMessageContaining("100 others");
    }
}
