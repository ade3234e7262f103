package io.weir.cli;

import static java.util.Objects.requireNonNull;

import io.weir.lake.layout.Layout;
import io.weir.lake.layout.TopicName;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Topics;
import io.weir.views.schema.PayloadDisplay;
import io.weir.views.schema.SchemaSource;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "cat", description = "Print the payloads of segment files, each followed by a line feed.")
@SuppressWarnings("NullAway.Init")
final class CatCommand implements Callable<Integer> {
    private static final Pattern TOPIC =
            Pattern.compile("(?:" + Layout.PRIVATE + "/)?" + Layout.TOPICS + "/([^/]+)/.*");

    @ParentCommand
    private Weir weir;

    @Parameters(arity = "1..*", paramLabel = "SEGMENT", description = "A .wal.zst file of a lake.")
    private List<Path> segments;

    @Option(names = "--raw", description = "Print Avro, Protobuf and framed JSON as they are stored, and not as JSON.")
    private boolean raw;

    @Override
    public Integer call() throws IOException {
        segments.forEach(InputFiles::checkReadable);
        OutputStream out = new BufferedOutputStream(weir.rawOut(), 64 << 10);
        try {
            for (Path segment : segments) {
                print(segment, out);
            }
        } finally {
            out.flush();
        }
        return 0;
    }

    private void print(Path file, OutputStream out) throws IOException {
        Path real = file.toRealPath();
        SegmentReader segment = new SegmentReader(
                new FolderStore(requireNonNull(real.getParent())),
                real.getFileName().toString());
        PayloadDisplay display = raw ? null : displayFor(real).orElse(null);
        for (int block = 0; block < segment.blockCount(); block++) {
            for (Frames frames = segment.read(block).frames(); frames.nextKept(); ) {
                byte[] stored = frames.copyPayload();
                out.write(
                        display == null || frames.isTombstone()
                                ? stored
                                : display.payload(stored, frames.schemaNumber()).orElse(stored));
                out.write('\n');
            }
        }
    }

    /** Only a segment that lies in its lake has its schemas at hand. */
    private static Optional<PayloadDisplay> displayFor(Path segment) throws IOException {
        for (Path lake = segment.getParent(); lake != null; lake = lake.getParent()) {
            Matcher topic = TOPIC.matcher(lake.relativize(segment).toString());
            if (topic.matches()
                    && TopicName.isValid(topic.group(1))
                    && Files.isDirectory(lake.resolve(Layout.privateTopic(topic.group(1))))) {
                Store store = new FolderStore(lake);
                return new Topics(store)
                        .latest(topic.group(1))
                        .map(found -> new PayloadDisplay(found, SchemaSource.of(store, found)));
            }
        }
        return Optional.empty();
    }
}
