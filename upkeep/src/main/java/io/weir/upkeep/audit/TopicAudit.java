package io.weir.upkeep.audit;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.InventoryBuilder;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks one topic. It holds an entry for each kept file, and no file whole.
 *
 * <p>It takes no lock against a running job. It lists the files first and reads the last decision second, so that
 * decision or an earlier one explains every file in the listing. A file that goes meanwhile is explained by a later
 * manifest, because deletes follow their manifest.
 */
public final class TopicAudit {
    private static final Pattern MANIFEST = Pattern.compile("topics/[^/]+/commits/0{2}(\\d{18})\\.json");

    private final Store store;
    private final String topic;
    private final Decisions decisions;
    private final Chain<Manifest> manifests;
    private final Consumer<Fault> faults;
    private final FileCheck fileCheck;
    private final Lake lake;

    private final NavigableSet<String> damaged = new TreeSet<>();
    private final List<String> strays = new ArrayList<>();
    private @Nullable HistoryAudit history;
    private boolean manifestsAreSound = true;

    private TopicAudit(Lake lake, String topic, RowCounter rowCounter, Consumer<Fault> faults) {
        this.store = lake.store();
        this.topic = topic;
        this.decisions = lake.decisions(topic);
        this.manifests = lake.manifests(topic);
        this.faults = faults;
        this.fileCheck = new FileCheck(store, rowCounter);
        this.lake = lake;
    }

    /** Reports each fault as it is found. An exception means that the store could not be read. */
    public static Summary run(Store store, String topic, RowCounter rowCounter, Consumer<Fault> faults)
            throws IOException {
        Lake lake = new Lake(store);
        // Both checks read the last decision and its manifest.
        Set<String> named = new HashSet<>();
        Summary summary = new TopicAudit(lake, topic, rowCounter, fault -> {
                    named.add(fault.path());
                    faults.accept(fault);
                })
                .run();
        StateAudit.faults(lake, topic).stream()
                .filter(fault -> !named.contains(fault.path()))
                .forEach(faults);
        return summary;
    }

    /** Checks only the manifests and their files, for a repair. */
    public static Findings ofFiles(Store store, String topic, RowCounter rowCounter, Consumer<Fault> faults)
            throws IOException {
        TopicAudit audit = new TopicAudit(new Lake(store), topic, rowCounter, faults);
        audit.run();
        HistoryAudit history = requireNonNull(audit.history);
        return new Findings(
                audit.manifestsAreSound,
                history.inventory(),
                history.summaryFault(),
                history.files(),
                audit.damaged,
                audit.strays);
    }

    private void unsound(Fault fault) {
        manifestsAreSound = false;
        faults.accept(fault);
    }

    private Summary run() throws IOException {
        List<String> found = Stream.concat(
                        store.list(Layout.topic(topic)).stream(),
                        store.list(Layout.privateTopic(topic) + "/segments").stream())
                .map(Store.Entry::path)
                .toList();
        Decision decision = lastDecision();
        boolean finished = decision.manifest() == null || manifests.has(decision.commit());
        long written = found.stream().mapToLong(TopicAudit::commitOf).max().orElse(0);
        if (written > decision.commit()) {
            unsound(new Fault(
                    manifests.path(written), "has no decision in " + Layout.PRIVATE + "/, which is part of the lake"));
        }
        long last = finished ? decision.commit() : decision.commit() - 1;
        if (written > decision.commit()) {
            last = Math.max(last, manifests.lastNumber());
        }
        history = HistoryAudit.run(lake, topic, last, finished ? decision.summary() : 0)
                .orElse(null);
        if (history == null) {
            return run();
        }
        history.faults().forEach(this::unsound);
        Optional.ofNullable(history.summaryFault()).ifPresent(faults);
        Map<String, KeptFile> files = history.files();
        long bytes = 0;
        for (Map.Entry<String, KeptFile> file : files.entrySet()) {
            bytes += check(file.getKey(), file.getValue());
        }
        if (!finished) {
            checkMoves(decision);
        }
        checkForStrays(found, decision, files);
        return new Summary(last, manifests.floor(), history.messages(), files.size(), bytes, !finished);
    }

    private Decision lastDecision() throws IOException {
        try {
            return decisions.last().orElse(Decision.none(0));
        } catch (CorruptLakeException e) {
            unsound(e.fault());
            return Decision.none(0);
        }
    }

    private long check(String path, KeptFile listed) throws IOException {
        try {
            return fileCheck.check(path, listed);
        } catch (NoSuchFileException gone) {
            if (!isRetiredMeanwhile(listed)) {
                damaged.add(path);
                faults.accept(
                        new Fault(path, "is missing; commit " + listed.commit() + " added it, and none retires it"));
            }
        } catch (CorruptLakeException | EOFException e) {
            damaged.add(path);
            faults.accept(Fault.of(path, e));
        }
        return 0;
    }

    /** A decided commit is as good as made, as long as each of its files is at one end of its move. */
    private void checkMoves(Decision decision) throws IOException {
        for (Map.Entry<String, String> move : decision.moves().entrySet()) {
            if (!store.exists(move.getKey()) && !store.exists(move.getValue()) && !manifests.has(decision.commit())) {
                faults.accept(
                        new Fault(move.getValue(), "is missing; commit " + decision.commit() + " is about to add it"));
            }
        }
    }

    private void checkForStrays(List<String> found, Decision decision, Map<String, KeptFile> files) throws IOException {
        Set<String> inMotion = new HashSet<>(decision.moves().values());
        if (decision.manifest() != null) {
            inMotion.addAll(decision.manifest().removedPaths());
        }
        for (String path : found) {
            boolean explained = files.containsKey(path) || inMotion.contains(path) || commitOf(path) > 0;
            if (!explained && !isHarmless(path) && store.exists(path)) {
                strays.add(path);
                faults.accept(new Fault(path, "is a stray file: no manifest lists it as kept"));
            }
        }
    }

    /** Iceberg's files. Also summaries, and the hidden files that file browsers leave, unless a table's glob would match them. */
    private boolean isHarmless(String path) {
        return path.startsWith(Layout.iceberg(topic) + "/")
                || (!path.endsWith(".parquet")
                        && (path.startsWith(Layout.summaries(topic) + "/")
                                || path.startsWith("/.", path.lastIndexOf('/'))));
    }

    private boolean isRetiredMeanwhile(KeptFile file) throws IOException {
        if (decisions.isBeingErased(file.path())) {
            return true;
        }
        if (!manifests.has(requireNonNull(history).inventory().totals().commit() + 1)) {
            return false;
        }
        try {
            return lake.inventory(topic).latest().find(List.of(file.path())).isEmpty();
        } catch (CorruptLakeException namedElsewhere) {
            return false;
        }
    }

    /** 0 for what is not a manifest. */
    private static long commitOf(String path) {
        Matcher name = MANIFEST.matcher(path);
        return name.matches() ? Long.parseLong(name.group(1)) : 0;
    }

    /**
     * What was checked.
     *
     * @param unfinished whether one more commit is decided and has no manifest yet
     */
    public record Summary(
            long commits, long deletedCommits, long messages, long files, long bytes, boolean unfinished) {}

    /**
     * What a repair needs to know. Paths are from the lake's root.
     *
     *
     * @param manifestsAreSound if not, a file that looks stray may be a committed one
     * @param inventory as of the last commit that was read
     * @param summaryFault of the latest summary
     * @param files those that are kept
     * @param damaged those of them that are missing, or not as they were committed
     */
    public record Findings(
            boolean manifestsAreSound,
            InventoryBuilder inventory,
            @Nullable Fault summaryFault,
            Map<String, KeptFile> files,
            NavigableSet<String> damaged,
            List<String> strays) {}
}
