package io.weir.lake.manifest;

import io.weir.lake.chain.Chain;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What has become of the files that a topic's rewrites retired. Paths are from the topic's folder. */
public final class Rewrites {
    private final Map<String, Optional<String>> paths = new HashMap<>();
    private final Map<String, Artifact> artifacts = new HashMap<>();

    /** @param commits those that rewrite files, in order, as a decision names them */
    public static Rewrites read(Chain<Manifest> manifests, List<Long> commits) throws IOException {
        Rewrites rewrites = new Rewrites();
        for (long commit : commits) {
            rewrites.include(manifests.read(commit));
        }
        return rewrites;
    }

    private void include(Manifest manifest) {
        manifest.removed().forEach(path -> paths.put(SegmentRange.firstPath(path), Optional.empty()));
        for (Manifest.Segment segment : manifest.backfilled()) {
            segment.artifacts().forEach(artifact -> artifacts.put(artifact.path(), artifact));
            Stream.concat(segment.artifacts().stream().map(Artifact::path), Stream.ofNullable(segment.rewritten()))
                    .forEach(path -> paths.put(SegmentRange.firstPath(path), Optional.of(path)));
        }
    }

    /** Where a file's content is now. Nothing if none of it could be kept. Retention may have taken it since. */
    public Optional<String> current(String path) {
        return paths.getOrDefault(SegmentRange.firstPath(path), Optional.of(path));
    }

    /** The raw files of a segment as they are now, in order. None unless together they have all its messages. */
    public List<Artifact> rawFiles(Manifest.Segment segment) {
        List<Artifact> files = new ArrayList<>();
        for (Artifact first : segment.artifacts()) {
            Optional<String> path = current(first.path());
            if (first.kind() == Artifact.Kind.RAW && path.isEmpty()) {
                return List.of();
            } else if (first.kind() == Artifact.Kind.RAW) {
                files.add(artifacts.getOrDefault(path.orElseThrow(), first));
            }
        }
        return files;
    }

    /** The path of its file, from the lake's root. */
    public String segmentPath(String topic, Manifest.Segment segment) {
        String first = segment.range().segmentPath();
        return segment.path(topic).replace(first, current(first).orElse(first));
    }
}
