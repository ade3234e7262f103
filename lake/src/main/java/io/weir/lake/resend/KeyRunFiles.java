package io.weir.lake.resend;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.Futures;
import io.weir.lake.store.LocalFiles;
import io.weir.lake.store.RangeStream;
import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads a topic's {@link KeyRun}s. Each commit adds one, merged with the newest few if they are of like size,
 * so a key is written a few times in all. A run that has grown large is left alone until all its keys have expired.
 */
public final class KeyRunFiles {
    private static final String SUFFIX = ".keys";
    private static final int FORMAT = 1;
    private static final int TRAILER_BYTES = 8;
    private static final int MAX_MERGED_KEYS = 1 << 22;

    /** A run is merged once those after it have this many times its keys. */
    private static final int RATIO = 3;

    private static final int PIECE_BYTES = KeyRecord.BYTES << 12;
    private static final int TAGS_AT_ONCE_BYTES = 4 << 20;
    private static final int MAX_HEAP_TAG_BYTES = 16 << 10;

    private final Store store;
    private final ReceiptFiles folder;

    public KeyRunFiles(Store store, String topic) {
        this.store = store;
        this.folder = new ReceiptFiles(store, topic);
    }

    /** Stores more keys, and returns the runs for the given decision to hold. */
    public List<KeyRun> extend(List<KeyRun> runs, List<Receipt> keys, long decision, long forgetBeforeMicros)
            throws IOException {
        List<KeyRun> kept = new ArrayList<>(runs);
        kept.removeIf(run -> run.newestMicros() < forgetBeforeMicros);
        if (keys.isEmpty()) {
            return kept;
        }
        List<KeyRecord> fresh =
                keys.stream().map(KeyRecord::of).sorted(KeyRecord.BY_HASH).toList();
        List<KeyRun> merged = kept.subList(firstToMerge(kept, fresh.size()), kept.size());
        KeyRun written;
        try {
            written = write(merged, fresh, decision, forgetBeforeMicros);
            merged.clear();
        } catch (CorruptLakeException | NoSuchFileException | EOFException e) {
            OperatorLog.warn("cannot merge idempotency keys: " + FailureText.of(e) + "; run weir repair");
            written = write(List.of(), fresh, decision, forgetBeforeMicros);
        }
        kept.add(written);
        return kept;
    }

    /** A file that no decision names, if it is a run. */
    public static Optional<KeyRun> asRun(Store.Entry file, long nowMicros) {
        int keys = (int) (file.bytes() / (KeyRecord.BYTES + Integer.BYTES));
        return file.name().endsWith(SUFFIX) ? Optional.of(new KeyRun(file.name(), keys, nowMicros)) : Optional.empty();
    }

    private static int firstToMerge(List<KeyRun> runs, int fresh) {
        int first = runs.size();
        long after = fresh;
        for (int index = runs.size() - 1; index >= 0 && after + runs.get(index).keys() <= MAX_MERGED_KEYS; index--) {
            if ((long) RATIO * runs.get(index).keys() <= after) {
                first = index;
            }
            after += runs.get(index).keys();
        }
        return first;
    }

    private KeyRun write(List<KeyRun> runs, List<KeyRecord> fresh, long decision, long forgetBeforeMicros)
            throws IOException {
        PriorityQueue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::record, KeyRecord.BY_HASH));
        Iterator<KeyRecord> sorted = fresh.iterator();
        advance(() -> sorted.hasNext() ? sorted.next() : null, heads);
        for (KeyRun run : runs) {
            advance(records(run), heads);
        }
        String name = ReceiptFiles.newName(decision) + SUFFIX;
        ByteBuffer tags = LittleEndian.wrap(
                new byte[(fresh.size() + runs.stream().mapToInt(KeyRun::keys).sum()) * Integer.BYTES + TRAILER_BYTES]);
        ByteBuffer piece = LittleEndian.wrap(new byte[PIECE_BYTES]);
        long newest = 0;
        try (Store.Upload upload = store.upload(folder.path(name))) {
            for (Head head = heads.poll(); head != null; head = heads.poll()) {
                if (head.record().timeMicros() >= forgetBeforeMicros) {
                    head.record().encodeTo(piece);
                    tags.putInt(head.record().tag());
                    newest = Math.max(newest, head.record().timeMicros());
                }
                advance(head.rest(), heads);
                if (!piece.hasRemaining() || heads.isEmpty()) {
                    upload.write(piece.array(), 0, piece.position());
                    piece.clear();
                }
            }
            int keys = tags.position() / Integer.BYTES;
            tags.putInt(Crc32c.of(tags.array(), 0, tags.position())).putInt(FORMAT);
            upload.write(tags.array(), 0, tags.position());
            Futures.await(upload.finish());
            return new KeyRun(name, keys, newest);
        }
    }

    private static void advance(RecordSource source, PriorityQueue<Head> heads) throws IOException {
        KeyRecord next = source.next();
        if (next != null) {
            heads.add(new Head(next, source));
        }
    }

    private RecordSource records(KeyRun run) {
        String path = folder.path(run.name());
        InputStream in = RangeStream.open(store, path, 0, (long) run.keys() * KeyRecord.BYTES);
        byte[] bytes = new byte[KeyRecord.BYTES];
        return () -> in.readNBytes(bytes, 0, bytes.length) == 0 ? null : KeyRecord.decode(path, bytes);
    }

    KeyRecord record(KeyRun run, int index) throws IOException {
        String path = folder.path(run.name());
        return KeyRecord.decode(path, store.read(path, (long) index * KeyRecord.BYTES, KeyRecord.BYTES));
    }

    /** The tag of each record, in order. Unless they are few they lie in a nameless local file, and take no heap. */
    IntBuffer tags(KeyRun run) throws IOException {
        String path = folder.path(run.name());
        int length = run.keys() * Integer.BYTES;
        long start = (long) run.keys() * KeyRecord.BYTES;
        ByteBuffer tags = length <= MAX_HEAP_TAG_BYTES
                ? ByteBuffer.wrap(store.read(path, start, length))
                : mapped(path, start, length);
        byte[] trailer = store.read(path, start + length, TRAILER_BYTES);
        CRC32C crc = new CRC32C();
        crc.update(tags.duplicate());
        if ((int) crc.getValue() != LittleEndian.readInt(trailer, 0)) {
            throw new CorruptLakeException(path, "does not match its checksum");
        }
        CorruptLakeException.checkFormat(path, LittleEndian.readInt(trailer, Integer.BYTES), FORMAT);
        return tags.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    }

    private ByteBuffer mapped(String path, long start, int length) throws IOException {
        try (FileChannel file = LocalFiles.temporary()) {
            for (int done = 0; done < length; done += TAGS_AT_ONCE_BYTES) {
                byte[] piece = store.read(path, start + done, Math.min(TAGS_AT_ONCE_BYTES, length - done));
                LocalFiles.append(file, ByteBuffer.wrap(piece));
            }
            return file.map(FileChannel.MapMode.READ_ONLY, 0, length);
        }
    }

    /** Reads a run through, and throws if it is damaged. */
    public void check(KeyRun run) throws IOException {
        IntBuffer tags = tags(run);
        RecordSource records = records(run);
        for (KeyRecord record = records.next(); record != null; record = records.next()) {
            if (record.tag() != tags.get()) {
                throw new CorruptLakeException(folder.path(run.name()), "has a key that is out of place");
            }
        }
    }

    private interface RecordSource {
        @Nullable
        KeyRecord next() throws IOException;
    }

    private record Head(KeyRecord record, RecordSource rest) {}
}
