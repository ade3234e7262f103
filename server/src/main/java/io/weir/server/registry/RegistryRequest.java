package io.weir.server.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.util.RawValue;
import com.google.common.base.Enums;
import com.google.common.primitives.Ints;
import io.weir.lake.topic.SchemaText;
import io.weir.sources.registry.Compatibility;
import io.weir.sources.registry.LakeRegistry;
import io.weir.sources.registry.RegistryException;
import io.weir.sources.registry.RegistryException.Code;
import io.weir.sources.registry.SchemaRequest;
import io.weir.sources.registry.Subjects;
import io.weir.sources.registry.Subjects.Version;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One request to the registry. Its answers are what Jackson makes JSON of. */
record RegistryRequest(LakeRegistry registry, SubjectRights rights, Map<String, String> query, JsonNode body) {
    /** Nothing if there is no such route. */
    Optional<Object> answer(String method, List<String> path) throws IOException, RegistryException {
        boolean asksCompatibility = !path.isEmpty() && path.get(0).equals("compatibility");
        List<String> parts = path.subList(asksCompatibility ? 1 : 0, path.size());
        int named = !parts.isEmpty() && parts.get(0).equals("schemas") ? 2 : 1;
        String name = parts.size() > named ? parts.get(named) : Subjects.ALL;
        String version = parts.size() > 3 ? parts.get(3) : "";
        String route = IntStream.range(0, parts.size())
                .mapToObj(at -> at == named || (named == 1 && at == 3) ? "*" : parts.get(at))
                .collect(Collectors.joining("/", method + (asksCompatibility ? " /compatibility/" : " /"), ""));
        if (named == 1) {
            rights.requireRead(name);
        }
        return Optional.ofNullable(
                switch (route) {
                    case "GET /" -> Map.of();
                    case "GET /contexts" -> List.of(".");
                    case "GET /mode", "GET /mode/*" -> Map.of("mode", "READWRITE");
                    case "GET /schemas/types" -> SchemaText.Language.values();
                    case "GET /schemas/ids/*" -> show(readable(name)).toJson();
                    case "GET /schemas/ids/*/schema" -> bare(show(readable(name)));
                    case "GET /schemas/ids/*/subjects" ->
                        uses(readable(name)).map(Version::subject).distinct().toList();
                    case "GET /schemas/ids/*/versions" ->
                        uses(readable(name))
                                .map(use -> Map.of("subject", use.subject(), "version", use.number()))
                                .toList();
                    case "GET /subjects" ->
                        page(visible()
                                .map(Version::subject)
                                .distinct()
                                .filter(subject -> subject.startsWith(query.getOrDefault("subjectPrefix", ""))));
                    case "GET /subjects/*/versions" ->
                        page(registry.subjects().require(name, flag("deleted")).stream()
                                .map(Version::number));
                    case "GET /subjects/*/versions/*" -> describe(version(name, version));
                    case "GET /subjects/*/versions/*/schema" ->
                        bare(show(version(name, version).id()));
                    case "GET /subjects/*/versions/*/referencedby" ->
                        page(registry.subjects().referringTo(version(name, version), false).stream()
                                .map(Version::id)
                                .distinct());
                    case "POST /subjects/*" ->
                        describe(registry.lookUp(name, SchemaRequest.fromJson(body), flag("deleted")));
                    case "POST /subjects/*/versions" -> register(name);
                    case "DELETE /subjects/*" -> delete(name, OptionalInt.empty());
                    case "DELETE /subjects/*/versions/*" ->
                        delete(name, OptionalInt.of(number(version))).get(0);
                    case "POST /compatibility/subjects/*/versions" -> verdict(name, Optional.empty());
                    case "POST /compatibility/subjects/*/versions/*" -> verdict(name, against(name, version));
                    case "GET /config", "GET /config/*" -> Map.of("compatibilityLevel", level(name));
                    case "PUT /config", "PUT /config/*" -> Map.of("compatibility", configure(name));
                    case "DELETE /config", "DELETE /config/*" -> Map.of("compatibilityLevel", reset(name));
                    default -> null;
                });
    }

    private boolean flag(String name) {
        return Boolean.parseBoolean(query.get(name));
    }

    private int count(String name, int fallback) {
        Integer given = Ints.tryParse(query.getOrDefault(name, ""));
        return given == null || given < 0 ? fallback : given;
    }

    private List<?> page(Stream<?> all) {
        return all.skip(count("offset", 0))
                .limit(count("limit", Integer.MAX_VALUE))
                .toList();
    }

    private Stream<Version> visible() throws IOException {
        return registry.subjects().all(flag("deleted")).stream().filter(version -> rights.mayRead(version.subject()));
    }

    private Stream<Version> uses(int id) throws IOException, RegistryException {
        show(id);
        return visible().filter(version -> version.id() == id);
    }

    /** A schema may be read by whoever may read one of its subjects. */
    private int readable(String text) throws IOException, RegistryException {
        int id = Objects.requireNonNullElse(Ints.tryParse(text), 0);
        List<String> subjects = registry.subjects().all(true).stream()
                .filter(version -> version.id() == id)
                .map(Version::subject)
                .toList();
        if (!subjects.isEmpty() && subjects.stream().noneMatch(rights::mayRead)) {
            rights.requireRead(subjects.get(0));
        }
        return id;
    }

    private SchemaRequest show(int id) throws IOException, RegistryException {
        return registry.show(id, "serialized".equals(query.get("format")));
    }

    private static RawValue bare(SchemaRequest schema) {
        return new RawValue(schema.text());
    }

    private JsonNode describe(Version version) throws IOException, RegistryException {
        return show(version.id())
                .toJson()
                .put("subject", version.subject())
                .put("version", version.number())
                .put("id", version.id());
    }

    private Version version(String subject, String number) throws IOException, RegistryException {
        return registry.subjects().require(subject, number(number), flag("deleted"));
    }

    private static int number(String text) throws RegistryException {
        int number = text.equals("latest") ? Subjects.LATEST : Objects.requireNonNullElse(Ints.tryParse(text), 0);
        if (number < 1 && number != Subjects.LATEST) {
            throw new RegistryException(Code.INVALID_VERSION, "a version is a number from 1, or latest");
        }
        return number;
    }

    private JsonNode register(String subject) throws IOException, RegistryException {
        rights.requireRegister(subject);
        if (body.path("id").asInt() > 0 || body.path("ruleSet").valueStream().anyMatch(rules -> !rules.isEmpty())) {
            throw new RegistryException(Code.NOT_PERMITTED, "this registry gives out its own ids, and keeps no rules");
        }
        SchemaRequest schema = SchemaRequest.fromJson(body);
        registry.register(subject, schema);
        return describe(registry.lookUp(subject, schema, true));
    }

    private List<Integer> delete(String subject, OptionalInt version) throws IOException, RegistryException {
        rights.requireAdmin(subject);
        return registry.delete(subject, version, flag("permanent"));
    }

    /** Anything may follow the latest version of a subject that has none. */
    private Optional<Version> against(String subject, String number) throws IOException, RegistryException {
        return number(number) == Subjects.LATEST
                        && registry.subjects().of(subject, false).isEmpty()
                ? Optional.empty()
                : Optional.of(version(subject, number));
    }

    private Map<String, ?> verdict(String subject, Optional<Version> against) throws IOException, RegistryException {
        List<String> problems = registry.problems(subject, SchemaRequest.fromJson(body), against);
        return flag("verbose")
                ? Map.of("is_compatible", problems.isEmpty(), "messages", problems)
                : Map.of("is_compatible", problems.isEmpty());
    }

    private Compatibility level(String subject) throws IOException, RegistryException {
        Subjects subjects = registry.subjects();
        if (subjects.ownLevel(subject).isEmpty() && !subject.equals(Subjects.ALL) && !flag("defaultToGlobal")) {
            throw new RegistryException(
                    Code.LEVEL_NOT_SET,
                    "Subject '" + subject + "' does not have subject-level compatibility configured");
        }
        return subjects.level(subject);
    }

    private Compatibility configure(String subject) throws IOException, RegistryException {
        rights.requireAdmin(subject);
        Compatibility level = Enums.getIfPresent(
                        Compatibility.class, body.path("compatibility").asText().toUpperCase(Locale.ROOT))
                .toJavaUtil()
                .orElseThrow(() -> new RegistryException(
                        Code.INVALID_LEVEL, "compatibility must be one of " + Arrays.toString(Compatibility.values())));
        registry.configure(subject, level);
        return level;
    }

    private Compatibility reset(String subject) throws IOException, RegistryException {
        rights.requireAdmin(subject);
        Compatibility before = registry.subjects().level(subject);
        registry.configure(subject, null);
        return before;
    }
}
