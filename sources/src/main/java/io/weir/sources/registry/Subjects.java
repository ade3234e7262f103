package io.weir.sources.registry;

import static java.util.Objects.requireNonNull;

import io.weir.sources.registry.RegistryException.Code;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The state that a registry's changes add up to. It holds no schema's text. Safe for many threads. */
public final class Subjects {
    public static final String ALL = "";
    public static final int LATEST = -1;

    private final Map<String, NavigableMap<Integer, Version>> versions = new TreeMap<>();
    private final Map<String, Integer> lastVersions = new HashMap<>();
    private final Map<String, Compatibility> levels = new HashMap<>();
    private final Map<String, Integer> idsByDigest = new HashMap<>();
    private final Map<Integer, List<SchemaRequest.Reference>> references = new HashMap<>();

    synchronized void apply(RegistryChange change) {
        String subject = change.subject();
        NavigableMap<Integer, Version> own = versions.computeIfAbsent(subject, none -> new TreeMap<>());
        switch (change.kind()) {
            case REGISTER -> {
                Version version = new Version(subject, change.versions().get(0), requireNonNull(change.id()), false);
                own.put(version.number, version);
                lastVersions.put(subject, version.number);
                idsByDigest.put(requireNonNull(change.digest()), version.id);
                references.put(version.id, requireNonNull(change.references()));
            }
            case DELETE ->
                change.versions()
                        .forEach(number -> own.computeIfPresent(
                                number, (same, old) -> new Version(subject, number, old.id, true)));
            case PURGE -> change.versions().forEach(own::remove);
            case CONFIGURE -> levels.compute(subject, (same, old) -> change.level());
        }
        if (own.isEmpty()) {
            versions.remove(subject);
            lastVersions.remove(subject);
        }
    }

    /** Of every subject, sorted. */
    public synchronized List<Version> all(boolean withDeleted) {
        return versions.keySet().stream()
                .flatMap(subject -> of(subject, withDeleted).stream())
                .toList();
    }

    public synchronized List<Version> of(String subject, boolean withDeleted) {
        return versions.getOrDefault(subject, Collections.emptyNavigableMap()).values().stream()
                .filter(version -> withDeleted || !version.deleted)
                .toList();
    }

    /** At least one, oldest first. */
    public List<Version> require(String subject, boolean withDeleted) throws RegistryException {
        List<Version> found = of(subject, withDeleted);
        if (found.isEmpty()) {
            throw new RegistryException(Code.SUBJECT_NOT_FOUND, "Subject '" + subject + "' not found.");
        }
        return found;
    }

    public Version require(String subject, int number, boolean withDeleted) throws RegistryException {
        return among(require(subject, withDeleted), number)
                .orElseThrow(() -> new RegistryException(Code.VERSION_NOT_FOUND, "Version " + number + " not found."));
    }

    static Optional<Version> among(List<Version> some, int number) {
        return some.stream()
                .filter(version -> number == LATEST || version.number == number)
                .reduce((earlier, later) -> later);
    }

    synchronized int nextVersion(String subject) {
        return lastVersions.getOrDefault(subject, 0) + 1;
    }

    synchronized Optional<Integer> idOf(String digest) {
        return Optional.ofNullable(idsByDigest.get(digest));
    }

    /** Nothing if no schema has been registered with that id. */
    synchronized Optional<List<SchemaRequest.Reference>> referencesOf(int id) {
        return Optional.ofNullable(references.get(id));
    }

    public synchronized List<Version> referringTo(Version target, boolean withDeleted) {
        return all(withDeleted).stream()
                .filter(version -> references.getOrDefault(version.id, List.of()).stream()
                        .anyMatch(each -> each.subject().equals(target.subject) && each.version() == target.number))
                .toList();
    }

    /** Only if it was set for that very subject. */
    public synchronized Optional<Compatibility> ownLevel(String subject) {
        return Optional.ofNullable(levels.get(subject));
    }

    public Compatibility level(String subject) {
        return ownLevel(subject).or(() -> ownLevel(ALL)).orElse(Compatibility.BACKWARD);
    }

    /** One version of a subject. */
    public record Version(String subject, int number, int id, boolean deleted) {}
}
