package io.weir.cli;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.Frames;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.FolderStore;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "cat", description = "Print the payloads of segment files, each followed by a line feed.")
@SuppressWarnings("NullAway.Init")
final class CatCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Parameters(arity = "1..*", paramLabel = "SEGMENT", description = "A .wal.zst file of a lake.")
    private List<Path> segments;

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

    private static void print(Path file, OutputStream out) throws IOException {
        Path real = file.toRealPath();
        SegmentReader segment = new SegmentReader(
                new FolderStore(requireNonNull(real.getParent())),
                real.getFileName().toString());
        for (int block = 0; block < segment.blockCount(); block++) {
            for (Frames frames = segment.read(block).frames(); frames.nextKept(); ) {
                out.write(frames.bytes(), frames.payloadStart(), frames.payloadLength());
                out.write('\n');
            }
        }
    }
}
