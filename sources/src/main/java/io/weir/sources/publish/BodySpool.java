package io.weir.sources.publish;

import com.google.protobuf.ByteString;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.store.LocalFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An HTTP body while it arrives and waits its turn: in the heap while it is small and there is room, and else on disk. */
final class BodySpool implements AutoCloseable {
    private static final int BYTES_PER_PIECE = 64;

    private final MemoryPool.Charge heap;
    private final MemoryPool.Charge disk;
    private final List<ByteString> pieces = new ArrayList<>();
    private @Nullable FileChannel file;
    private int size;

    BodySpool(MemoryPool heap, MemoryPool disk) {
        this.heap = heap.charge();
        this.disk = disk.charge();
    }

    int size() {
        return size;
    }

    void add(ByteString piece) throws IOException, RefusedException {
        size += piece.size();
        pieces.add(piece);
        if (file == null && heap.tryRaiseTo(size + (long) BYTES_PER_PIECE * pieces.size())) {
            return;
        }
        if (!disk.tryRaiseTo(size)) {
            throw PublishContext.overloaded();
        }
        if (file == null) {
            file = LocalFiles.temporary();
        }
        for (ByteString held : pieces) {
            for (ByteBuffer bytes : held.asReadOnlyByteBufferList()) {
                LocalFiles.append(file, bytes);
            }
        }
        pieces.clear();
        heap.close();
    }

    /** From the start, each time. */
    InputStream open() {
        return file == null ? ByteString.copyFrom(pieces).newInput() : LocalFiles.read(file);
    }

    @Override
    public void close() {
        pieces.clear();
        try (heap;
                disk) {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            // Nothing reads the file again.
        }
    }
}
