package io.weir.lake;

import io.weir.lake.commit.Decisions;
import io.weir.lake.log.Log;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.metrics.Meters;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Topics;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A store, seen as a lake. Apart from its meters it holds nothing that the store does not. Safe for many threads. */
public final class Lake implements Closeable {
    private final Store store;
    private final Topics topics;
    private final Runs runs;
    private final Meters meters = new Meters();
    private final Map<String, Decisions> decisions = new ConcurrentHashMap<>();

    public Lake(Store store) {
        this.store = store;
        this.topics = new Topics(store);
        this.runs = new Runs(store);
    }

    public Store store() {
        return store;
    }

    public Topics topics() {
        return topics;
    }

    public Runs runs() {
        return runs;
    }

    public Meters meters() {
        return meters;
    }

    public Decisions decisions(String topic) {
        return decisions.computeIfAbsent(topic, name -> new Decisions(store, name));
    }

    public Chain<Manifest> manifests(String topic) {
        return decisions(topic).manifests();
    }

    public Log log(String topic) {
        return new Log(store, topic);
    }

    /** Where a committed segment is: among its artifacts if it is a public output, else in the private folder. */
    public static String segmentPath(String topic, Manifest.Segment segment) {
        boolean listed = segment.artifacts().stream().anyMatch(artifact -> artifact.kind() == Artifact.Kind.SEGMENT);
        return (listed ? Layout.topic(topic) : Layout.privateTopic(topic)) + "/"
                + segment.range().segmentPath();
    }

    /** Where the files that a commit retires may be. A segment has one name, whether it is public or private. */
    public static List<String> removedPaths(Manifest manifest) {
        List<String> paths = new ArrayList<>();
        for (String path : manifest.removed()) {
            paths.add(Layout.topic(manifest.topic()) + "/" + path);
            if (SegmentRange.isSegment(path)) {
                paths.add(Layout.privateTopic(manifest.topic()) + "/" + path);
            }
        }
        return paths;
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}
