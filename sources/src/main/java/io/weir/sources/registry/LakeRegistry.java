package io.weir.sources.registry;

import com.google.common.collect.Lists;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicSchemas;
import io.weir.sources.registry.RegistryException.Code;
import io.weir.sources.registry.Subjects.Version;
import io.weir.views.schema.PayloadSchema;
import java.io.IOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Weir's own registry. Any door may change it, with no leader: a schema's id is its number in one chain, and each change takes the
 * next number in another, or else is judged again. A schema is never deleted, since stored messages may name it.
 */
public final class LakeRegistry implements Registry {
    /** Every door holds what they add up to. */
    static final int MAX_CHANGES = 100_000;

    private static final int MAX_SUBJECT_CHARS = 512;
    private static final int MAX_PROBLEMS = 20;

    private final Chain<SchemaText> schemas;
    private final Chain<RegistryChange> changes;
    private final Subjects subjects = new Subjects();
    private final Object writing = new Object();
    private long applied;

    public LakeRegistry(Store store) {
        this.schemas = TopicSchemas.registered(store);
        this.changes = new Chain<>(store, Layout.REGISTRY + "/changes", RegistryChange.class);
    }

    /** With all that any door had changed before the call. */
    public Subjects subjects() throws IOException {
        catchUp();
        return subjects;
    }

    private synchronized long catchUp() throws IOException {
        for (long last = changes.lastNumber(); applied < last; ) {
            for (RegistryChange change : changes.readSome(applied + 1, last)) {
                subjects.apply(change);
                applied++;
            }
        }
        return applied;
    }

    /** Returns false if another door came first. */
    private boolean append(long after, RegistryChange change) throws IOException, RegistryException {
        if (after >= MAX_CHANGES) {
            throw new RegistryException(
                    Code.NOT_PERMITTED, "the registry has had " + MAX_CHANGES + " changes, and takes no more");
        }
        if (change.subject().length() > MAX_SUBJECT_CHARS
                || change.subject().chars().anyMatch(Character::isISOControl)) {
            throw new RegistryException(
                    Code.INVALID_SUBJECT,
                    "a subject has at most " + MAX_SUBJECT_CHARS + " characters, and no control character");
        }
        return changes.create(after + 1, change);
    }

    @Override
    public Optional<SchemaText> schema(int id) throws IOException {
        return subjects().referencesOf(id).isPresent() ? Optional.of(schemas.read(id)) : Optional.empty();
    }

    /** @param serialized whether Protobuf is wanted as a descriptor */
    public SchemaRequest show(int id, boolean serialized) throws IOException, RegistryException {
        SchemaText text = schema(id)
                .orElseThrow(() -> new RegistryException(Code.SCHEMA_NOT_FOUND, "Schema " + id + " not found"));
        return new SchemaRequest(
                text.language(),
                PayloadSchema.cached(text).text(serialized),
                subjects.referencesOf(id).orElseThrow());
    }

    @Override
    public int register(String subject, SchemaRequest request) throws IOException, RegistryException {
        synchronized (writing) {
            Map<String, Integer> stored = new HashMap<>();
            while (true) {
                long seen = catchUp();
                Candidate schema = candidate(request);
                Optional<Version> known = versionOf(subject, schema, false);
                if (known.isPresent()) {
                    return known.get().id();
                }
                List<String> problems = problems(subject, schema, Optional.empty());
                if (!problems.isEmpty()) {
                    throw new RegistryException(
                            Code.INCOMPATIBLE,
                            "Schema being registered is incompatible with an earlier schema for subject \"" + subject
                                    + "\", whose level is " + subjects.level(subject) + ": "
                                    + String.join("; ", problems));
                }
                Integer id = subjects.idOf(schema.digest).orElse(stored.get(schema.digest));
                if (id == null) {
                    id = store(schema.parsed.source());
                    stored.put(schema.digest, id);
                }
                if (append(
                        seen,
                        new RegistryChange(
                                RegistryChange.Kind.REGISTER,
                                subject,
                                List.of(subjects.nextVersion(subject)),
                                id,
                                schema.digest,
                                schema.references,
                                null))) {
                    return id;
                }
            }
        }
    }

    /** A door that loses a race for the same schema leaves its id unused. */
    private int store(SchemaText schema) throws IOException {
        while (true) {
            long id = schemas.lastNumber() + 1;
            if (schemas.create(id, schema)) {
                return Math.toIntExact(id);
            }
        }
    }

    public Version lookUp(String subject, SchemaRequest request, boolean withDeleted)
            throws IOException, RegistryException {
        subjects().require(subject, withDeleted);
        return versionOf(subject, candidate(request), withDeleted)
                .orElseThrow(() -> new RegistryException(Code.SCHEMA_NOT_FOUND, "Schema not found"));
    }

    private Optional<Version> versionOf(String subject, Candidate schema, boolean withDeleted) {
        return subjects.idOf(schema.digest)
                .flatMap(id -> subjects.of(subject, withDeleted).stream()
                        .filter(version -> version.id() == id)
                        .reduce((earlier, later) -> later));
    }

    /** Why the subject's level would refuse the schema, going by one version, or else by those that the level names. */
    public List<String> problems(String subject, SchemaRequest request, Optional<Version> against)
            throws IOException, RegistryException {
        catchUp();
        return problems(subject, candidate(request), against);
    }

    private List<String> problems(String subject, Candidate schema, Optional<Version> against) throws IOException {
        Compatibility level = subjects.level(subject);
        List<Version> earlier = against.map(List::of).orElseGet(() -> subjects.of(subject, false));
        for (Version version : Lists.reverse(earlier)
                .subList(0, level.isTransitive() ? earlier.size() : Math.min(1, earlier.size()))) {
            List<String> problems = level.problems(schema.parsed, PayloadSchema.cached(schemas.read(version.id())));
            if (!problems.isEmpty()) {
                return problems.stream()
                        .limit(MAX_PROBLEMS)
                        .map(problem -> "against version " + version.number() + ", " + problem)
                        .toList();
            }
        }
        return List.of();
    }

    private Candidate candidate(SchemaRequest request) throws IOException, RegistryException {
        // One to the latest version must go on meaning the same.
        List<SchemaRequest.Reference> fixed = request.references().stream()
                .map(each -> target(each)
                        .map(version -> new SchemaRequest.Reference(each.name(), each.subject(), version.number()))
                        .orElse(each))
                .toList();
        SchemaText text = new SchemaRequest(request.language(), request.text(), fixed).resolve(reference -> {
            Version version = target(reference).orElse(null);
            return version == null
                    ? Optional.empty()
                    : Optional.of(new SchemaRequest(
                            request.language(),
                            schemas.read(version.id()).text(),
                            subjects.referencesOf(version.id()).orElseThrow()));
        });
        try {
            PayloadSchema parsed = PayloadSchema.cached(text);
            byte[] identity =
                    JsonRecords.encode(new Identity(text.language(), parsed.identity(), fixed, text.imports()));
            return new Candidate(
                    parsed, fixed, HexFormat.of().formatHex(Sha256.digest().digest(identity)));
        } catch (IllegalArgumentException e) {
            throw new RegistryException(Code.INVALID_SCHEMA, FailureText.of(e));
        }
    }

    private Optional<Version> target(SchemaRequest.Reference reference) {
        return Subjects.among(subjects.of(reference.subject(), false), reference.version());
    }

    /** Deletes a version, or all of a subject's, and returns their numbers. For good only if they were deleted before. */
    public List<Integer> delete(String subject, OptionalInt number, boolean permanent)
            throws IOException, RegistryException {
        synchronized (writing) {
            while (true) {
                long seen = catchUp();
                boolean one = number.isPresent();
                List<Version> named = one
                        ? List.of(subjects.require(
                                subject, number.getAsInt(), permanent || number.getAsInt() != Subjects.LATEST))
                        : subjects.require(subject, true);
                List<Version> live =
                        named.stream().filter(version -> !version.deleted()).toList();
                if (permanent && !live.isEmpty()) {
                    throw new RegistryException(
                            one ? Code.VERSION_NOT_DELETED : Code.SUBJECT_NOT_DELETED,
                            "delete it first without permanent=true");
                }
                if (!permanent && live.isEmpty()) {
                    throw new RegistryException(
                            one ? Code.VERSION_ALREADY_DELETED : Code.SUBJECT_ALREADY_DELETED,
                            "it is deleted already; set permanent=true to delete it for good");
                }
                List<Version> going = permanent ? named : live;
                for (Version version : going) {
                    if (!subjects.referringTo(version, permanent).isEmpty()) {
                        throw new RegistryException(
                                Code.STILL_REFERENCED, "another schema refers to version " + version.number());
                    }
                }
                List<Integer> numbers = going.stream().map(Version::number).toList();
                if (append(seen, RegistryChange.deletion(subject, numbers, permanent))) {
                    return numbers;
                }
            }
        }
    }

    /** @param level absent to go back to the default */
    public void configure(String subject, @Nullable Compatibility level) throws IOException, RegistryException {
        synchronized (writing) {
            for (long seen = catchUp(); subjects.ownLevel(subject).orElse(null) != level; seen = catchUp()) {
                if (append(
                        seen,
                        new RegistryChange(
                                RegistryChange.Kind.CONFIGURE, subject, List.of(), null, null, null, level))) {
                    return;
                }
            }
        }
    }

    private record Candidate(PayloadSchema parsed, List<SchemaRequest.Reference> references, String digest) {}

    record Identity(
            SchemaText.Language language,
            String schema,
            List<SchemaRequest.Reference> references,
            List<SchemaText.Import> imports) {}
}
