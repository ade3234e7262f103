package io.weir.lake.log;

import io.weir.lake.store.ByteParts;
import io.weir.lake.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Writes the blocks of a shared log, or the entries of a salvaged one. One may be acknowledged once its write, and that of each before it, has returned.
 *
 * <p>A write is fenced in one of two ways. A new chunk is create-only, and meets the stopper that a later owner left
 * at its number. An append, which is several times cheaper in a folder, is followed by a look for the closing marker:
 * if that is absent, whoever closes the log has yet to read it, and will find the entry.
 */
public final class LogAppender implements Closeable {
    private static final int CHUNK_BYTES = 16 << 20;
    static final int PIPELINE_DEPTH = 8;

    private final ChunkFolder chunks;
    private Store.@Nullable Appender open;
    private String openPath = "";
    private long openChunk;
    private long openBytes;
    private volatile long newChunkAt = -1;

    LogAppender(ChunkFolder chunks) {
        this.chunks = chunks;
    }

    /** How many consecutive entries may be in {@link #write} at the same time. */
    public static int writesAtOnce(Store store) {
        return store.canAppend() ? 1 : PIPELINE_DEPTH;
    }

    /** Makes an entry that is still to be written the first of a chunk, so that all before it can be deleted. */
    public void startChunkAt(long number) {
        newChunkAt = number;
    }

    /** Where a write has gone. */
    public record Position(long chunk, long offset) {}

    /** After a failure other than {@link FencedException}, call again with the same bytes. */
    public Position write(long number, ByteParts entry) throws IOException {
        if (chunks.store().canAppend()) {
            appendOrCreate(number, entry);
            return new Position(openChunk, openBytes - entry.length());
        }
        create(number, entry);
        return new Position(number, 0);
    }

    private void appendOrCreate(long number, ByteParts entry) throws IOException {
        try {
            if (open != null && openBytes < CHUNK_BYTES && number != newChunkAt) {
                open.append(entry);
                openBytes += entry.length();
            } else {
                close();
                create(number, entry);
                openChunk = number;
                openPath = chunks.path(number);
                open = chunks.store().appender(openPath);
                openBytes = entry.length();
            }
            // Also after a create: where the end of a log is damaged, its stopper may not be at this number.
            if (chunks.store().exists(chunks.closingMarker())) {
                throw new FencedException(chunks.folder());
            }
            if (!chunks.store().size(openPath).equals(OptionalLong.of(openBytes))) {
                throw new IOException(openPath + " was deleted or changed while it was being written");
            }
        } catch (IOException e) {
            // The retry starts a new chunk, which overrules whatever part of the entry reached this one.
            close();
            throw e;
        }
    }

    private void create(long number, ByteParts entry) throws IOException {
        if (!chunks.store().create(chunks.path(number), entry)) {
            throw new FencedException(chunks.folder());
        }
    }

    @Override
    public void close() throws IOException {
        Store.Appender closing = open;
        open = null;
        if (closing != null) {
            closing.close();
        }
    }
}
