package io.weir.lake.resend;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.layout.Layout;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The receipts of committed messages. A decision names the files that hold them. Each commit adds one small file, and
 * now and then all are merged, so that neither a commit nor a restart costs more as the topic ages.
 */
public final class ReceiptFiles {
    private static final int FORMAT = 1;
    private static final int HEADER_BYTES = 8;
    private static final int MAX_FILES = 32;

    private final Store store;
    private final String folder;

    public ReceiptFiles(Store store, String topic) {
        this.store = store;
        this.folder = Layout.privateTopic(topic) + "/receipts";
    }

    public ProducerReceipts load(List<String> names) throws IOException {
        List<String> paths = names.stream().map(this::path).toList();
        List<byte[]> files = store.readAll(paths);
        ProducerReceipts producers = new ProducerReceipts();
        for (int index = 0; index < paths.size(); index++) {
            byte[] file = files.get(index);
            byte[] receipts = Arrays.copyOfRange(file, Math.min(HEADER_BYTES, file.length), file.length);
            if (file.length < HEADER_BYTES || LittleEndian.readInt(file, Integer.BYTES) != checksum(receipts)) {
                throw new CorruptLakeException(paths.get(index), "does not match its checksum");
            }
            CorruptLakeException.checkFormat(paths.get(index), LittleEndian.readInt(file, 0), FORMAT);
            producers.addAll(receipts);
        }
        return producers;
    }

    /** Stores more receipts, and returns the names for the given decision to hold. */
    public List<String> extend(List<String> names, List<Receipt> receipts, long decision, long forgetBeforeMicros)
            throws IOException {
        if (receipts.isEmpty()) {
            return names;
        }
        boolean merging = names.size() >= MAX_FILES;
        ProducerReceipts all = new ProducerReceipts();
        try {
            all = merging ? load(names) : all;
        } catch (CorruptLakeException | NoSuchFileException e) {
            merging = false;
            OperatorLog.warn("cannot merge receipts: " + FailureText.of(e) + "; run weir repair");
        }
        receipts.forEach(all::add);
        all.forgetBefore(forgetBeforeMicros);
        return Stream.concat(merging ? Stream.empty() : names.stream(), Stream.of(write(all.encode(), decision)))
                .toList();
    }

    /** Deletes the files that were written for this decision or an earlier one, and that it does not name. */
    public void sweep(List<String> names, long decision) throws IOException {
        String later = Layout.padded(decision + 1);
        store.deleteAll(store.list(folder).stream()
                .filter(file -> file.name().compareTo(later) < 0 && !names.contains(file.name()))
                .map(Store.Entry::path)
                .toList());
    }

    /** The files of later decisions, in order. */
    public List<Store.Entry> writtenAfter(long decision) throws IOException {
        return store.listAfter(folder, path(Layout.padded(decision + 1)));
    }

    private String write(byte[] receipts, long decision) throws IOException {
        String name = newName(decision);
        ByteBuffer file = LittleEndian.wrap(new byte[HEADER_BYTES + receipts.length]);
        store.put(
                path(name),
                file.putInt(FORMAT).putInt(checksum(receipts)).put(receipts).array());
        return name;
    }

    static String newName(long decision) {
        return Layout.padded(decision) + "-" + UUID.randomUUID();
    }

    public String path(String name) {
        return folder + "/" + name;
    }

    private static int checksum(byte[] bytes) {
        return Crc32c.of(bytes, 0, bytes.length);
    }
}
