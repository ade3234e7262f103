package io.weir.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decision;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.upkeep.audit.LakeAudit;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A topic as its manifests tell it, read back from the lake. */
public final class Committed {
    private final Store store;
    private final String topic;
    private final long commit;
    private final List<Manifest> manifests = new ArrayList<>();

    public Committed(Store store, String topic) throws IOException {
        this.store = store;
        this.topic = topic;
        Chain<Manifest> chain = Manifest.chain(store, topic);
        this.commit = chain.lastNumber();
        for (long number = chain.floor() + 1; number <= commit; number++) {
            manifests.add(chain.read(number));
        }
    }

    public static Committed in(Path lake, String topic) throws IOException {
        return new Committed(new FolderStore(lake), topic);
    }

    /** One message of a segment, as text. */
    public record Stored(int partition, long offset, String key, Map<String, String> headers, String payload) {}

    public List<Manifest> manifests() {
        return manifests;
    }

    public List<Manifest.Segment> segments() {
        return manifests.stream()
                .flatMap(manifest -> manifest.segments().stream())
                .toList();
    }

    /** Paths from the lake's root. */
    public List<String> paths(Artifact.Kind kind) {
        return artifacts()
                .filter(artifact -> artifact.kind() == kind)
                .map(this::path)
                .toList();
    }

    private Stream<Artifact> artifacts() {
        Set<String> removed = manifests.stream()
                .flatMap(manifest -> manifest.removed().stream())
                .collect(Collectors.toSet());
        return manifests.stream()
                .flatMap(manifest -> Stream.concat(manifest.segments().stream(), manifest.backfilled().stream()))
                .flatMap(segment -> segment.artifacts().stream())
                .filter(artifact -> !removed.contains(artifact.path()));
    }

    private String path(Artifact artifact) {
        return Layout.topic(topic) + "/" + artifact.path();
    }

    /** Visits each partition's messages in order, but for blanks, and fails on a gap in its offsets. */
    public void forEach(Consumer<Stored> visitor) throws IOException {
        Map<Integer, Long> next = new HashMap<>();
        for (KeptFile segment :
                new InventoryTracker(store, topic).at(commit).list(file -> file.liveIn(Layout.SEGMENTS))) {
            SegmentReader reader = new SegmentReader(store, segment.lakePath(topic));
            for (int block = 0; block < reader.blockCount(); block++) {
                Batch batch = reader.read(block);
                assertThat(batch.firstOffset()).isEqualTo(next.getOrDefault(batch.partition(), 0L));
                next.put(batch.partition(), batch.nextOffset());
                for (Frames frames = batch.frames(); frames.nextKept(); ) {
                    String key = frames.keyLength() < 0 ? null : new String(frames.copyKey(), UTF_8);
                    visitor.accept(new Stored(
                            batch.partition(),
                            frames.offset(),
                            key,
                            frames.copyHeaders(),
                            new String(frames.copyPayload(), UTF_8)));
                }
            }
        }
    }

    public List<Stored> messages() throws IOException {
        List<Stored> messages = new ArrayList<>();
        forEach(messages::add);
        return messages;
    }

    public List<String> payloads() throws IOException {
        return messages().stream().map(Stored::payload).toList();
    }

    /** The topic's data files are those of its manifests, with their hashes, and nothing is left staged. */
    public void assertFilesAreExactlyThoseListed() throws IOException {
        Instant deadline = Instant.now().plusSeconds(60);
        for (Committed state = this; ; state = new Committed(store, topic)) {
            try {
                state.compareFiles();
                return;
            } catch (AssertionError | NoSuchElementException e) {
                // A job that is still running merges when it sees fit.
                boolean moving = !store.list(Staging.folder(topic)).isEmpty()
                        || new Lake(store)
                                        .decisions(topic)
                                        .last()
                                        .map(Decision::commit)
                                        .orElse(0L)
                                != state.commit;
                if (!moving || Instant.now().isAfter(deadline)) {
                    throw e;
                }
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    private void compareFiles() throws IOException {
        String folder = Layout.topic(topic);
        List<KeptFile> kept = new InventoryTracker(store, topic)
                .at(commit)
                .list(file -> !(file instanceof KeptFile one) || one.sha256() != null);
        assertThat(store.list(folder).stream()
                        .map(Store.Entry::path)
                        .filter(path -> !path.substring(folder.length()).matches("/(commits|iceberg|summaries)/.*")))
                .containsExactlyElementsOf(
                        kept.stream().map(file -> file.lakePath(topic)).sorted().toList());
        assertThat(store.list(folder + "/commits")).hasSameSizeAs(manifests);
        for (KeptFile file : kept) {
            byte[] bytes = store.read(file.lakePath(topic)).orElseThrow();
            assertThat(HexFormat.of().formatHex(Sha256.digest().digest(bytes))).isEqualTo(file.sha256());
            assertThat((long) bytes.length).isEqualTo(file.bytes());
        }
        assertThat(store.list(Staging.folder(topic))).isEmpty();
        assertThat(new LakeAudit(store, IcebergAudit::run).faults()).isEmpty();
    }
}
