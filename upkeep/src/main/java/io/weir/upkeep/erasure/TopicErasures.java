package io.weir.upkeep.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Hold;
import io.weir.lake.error.FailureText;
import io.weir.lake.group.GroupStore;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.RowRemover;
import io.weir.lake.task.Pause;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.views.TableFiles;
import io.weir.views.type.PartitionFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The erasures of one owner's topic, one at a time. Callers search and then wait, while the upkeep's own thread does the work. */
public final class TopicErasures {
    private static final long LOOK_AGAIN_MILLIS = 50;

    private final Lake lake;
    private final String topic;
    private final TopicOwner owner;
    private final AmendmentCommitter amendments;
    private final Erasure.Dependents dependents;
    private final Semaphore callers = new Semaphore(1, true);
    /** Whether the lake may have an order. At first it may have an earlier owner's. */
    private volatile boolean pending = true;

    private volatile Erasure.Stage stage = Erasure.Stage.REWRITING;
    private @Nullable Erasure current;

    public TopicErasures(Lake lake, TopicOwner owner, AmendmentCommitter amendments, Erasure.Dependents dependents) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.owner = owner;
        this.amendments = amendments;
        this.dependents = dependents;
    }

    /** Changes nothing. */
    public ErasureReport count(Criterion criterion, FileMerger.Progress progress) throws IOException, RefusedException {
        MessageSearch search = new MessageSearch(new TopicScan(lake, owner, amendments, progress), criterion);
        return report(criterion, search.run(), search.notes(), progress);
    }

    /** Returns once no file holds the messages. From its call of {@link Listener#begun} on, it is carried out even if this throws. */
    public void erase(Criterion criterion, Listener listener) throws IOException, RefusedException {
        while (!callers.tryAcquire()) {
            pause(listener);
        }
        try {
            awaitPending(listener);
            Optional<Hold> hold = lake.decisions(topic).hold(amendments.last());
            if (hold.isPresent()) {
                throw new RefusedException(
                        RefusedException.Reason.CONFLICT, FailureText.of(Erasure.held(topic, hold.get())));
            }
            MessageSearch search = new MessageSearch(new TopicScan(lake, owner, amendments, listener), criterion);
            Matches matches = search.run();
            ErasureReport report = report(criterion, matches, search.notes(), listener);
            save(matches.messages);
            listener.begun(report);
            awaitPending(listener);
        } finally {
            callers.release();
        }
    }

    private synchronized void save(RowSet messages) throws IOException {
        // First, as a write that seems to fail may land.
        pending = true;
        stage = Erasure.Stage.AWAITING_COMMIT;
        ErasureOrder.save(lake.store(), topic, amendments.last().commit(), messages);
    }

    private void awaitPending(Listener listener) throws IOException, RefusedException {
        while (pending) {
            String failure = lake.meters().of(topic).erasureFailure();
            if (failure != null) {
                throw new RefusedException(
                        RefusedException.Reason.CONFLICT,
                        "an erasure of topic " + topic + " has begun, and cannot finish yet: " + failure
                                + "; the job keeps trying");
            }
            listener.waiting(stage);
            pause(listener);
        }
    }

    private static void pause(FileMerger.Progress progress) throws IOException {
        progress.check();
        Pause.millis(LOOK_AGAIN_MILLIS);
    }

    public boolean isPending() {
        return pending;
    }

    /** Does all of the pending erasures that needs no waiting. */
    public Erasure.Stage advance(FileMerger.Progress progress) throws IOException {
        for (Erasure next = next(); next != null; next = next()) {
            stage = next.advance(() -> {
                stage = Erasure.Stage.REWRITING;
                progress.check();
            });
            if (stage != Erasure.Stage.DONE) {
                return stage;
            }
            current = null;
        }
        return Erasure.Stage.DONE;
    }

    private synchronized @Nullable Erasure next() throws IOException {
        if (current == null) {
            current = ErasureOrder.oldest(lake.store(), topic)
                    .map(order -> new Erasure(lake, owner, amendments, order, tables(), dependents))
                    .orElse(null);
            pending = current != null;
        }
        return current;
    }

    private RowRemover tables() {
        return new TableFiles(lake.memory()::mergeBytes);
    }

    private ErasureReport report(
            Criterion criterion, Matches matches, List<String> unsearched, FileMerger.Progress progress)
            throws IOException {
        Map<KeptFile, Long> holders = new FileEraser(lake, amendments, tables(), matches.messages).holders(progress);
        Map<String, Long> rows = new TreeMap<>();
        holders.forEach((file, count) -> {
            if (file.live()
                    && file.kind() != Artifact.Kind.SEGMENT
                    && !file.kind().isDerived()) {
                rows.merge(file.table(), count, Long::sum);
            }
        });
        List<String> outOfReach = new ArrayList<>(unsearched);
        outOfReach.addAll(outOfReach(criterion, holders.keySet()));
        return new ErasureReport(
                matches.messages.size(),
                rows,
                holders.size(),
                holders.keySet().stream().mapToLong(KeptFile::bytes).sum(),
                Erasure.setAside(lake.store(), topic).size(),
                IntStream.range(0, criterion.values.size())
                        .filter(place -> !matches.values.get(place))
                        .boxed()
                        .toList(),
                outOfReach);
    }

    private List<String> outOfReach(Criterion criterion, Set<KeptFile> holders) throws IOException {
        List<String> notes = new ArrayList<>();
        GroupStore.ofTopic(lake.store(), topic).list().stream()
                .flatMap(group -> Stream.ofNullable(group.policy().deadLetterTopic()))
                .distinct()
                .sorted()
                .forEach(target -> notes.add("copies in the dead-letter topic " + target + "; erase them there too"));
        Set<String> texts =
                criterion.values.stream().map(value -> new String(value, UTF_8)).collect(Collectors.toSet());
        holders.stream()
                .filter(file ->
                        PartitionFolder.inPath(file.path()).stream().anyMatch(folder -> texts.contains(folder.value())))
                .map(KeptFile::table)
                .distinct()
                .sorted()
                .forEach(table -> notes.add("the names of partition folders of " + table
                        + ", which have the value, and stay in manifests"));
        if (!lake.store().canAppend()) {
            notes.add("old versions of objects, if the bucket keeps them");
        }
        return notes;
    }

    /** Hears how an erasure goes, and ends the wait by throwing. */
    public interface Listener extends FileMerger.Progress {
        void begun(ErasureReport report);

        /** Called often. */
        void waiting(Erasure.Stage stage);
    }
}
