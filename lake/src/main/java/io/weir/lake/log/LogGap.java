package io.weir.lake.log;

import java.util.Arrays;

/**
 * Entries that were written whole, and cannot be read.
 *
 * @param path of their chunk, or of its folder if they are missing
 * @param entry the number of the first
 * @param remains their damaged bytes; none if they are missing
 * @param certain false if a shared log has lost a block, and nothing tells whether this topic had an entry in it
 */
public record LogGap(String path, long entry, byte[] remains, boolean certain) {
    public LogGap(String path, long entry, byte[] remains) {
        this(path, entry, remains, true);
    }

    static LogGap suspected(String path, long entry) {
        return new LogGap(path, entry, new byte[0], false);
    }

    public String problem() {
        return certain
                ? "log entry " + entry + (remains.length == 0 ? " is missing" : " is damaged")
                : "a block is missing that may have held log entry " + entry;
    }

    /** Without the entries from {@code end} on, which a fenced writer added to the chunk, and which never counted. */
    public LogGap before(long end) {
        if (entry + 1 >= end && remains.length >= EntryFormat.HEADER_BYTES) {
            long size = EntryFormat.mend(remains)
                    .map(mended -> (long) mended.size())
                    .orElse(EntryFormat.declaredSize(remains, 0));
            if (size < remains.length && EntryFormat.isHeader(remains, (int) size, entry + 1)) {
                return new LogGap(path, entry, Arrays.copyOf(remains, (int) size));
            }
        }
        return this;
    }
}
