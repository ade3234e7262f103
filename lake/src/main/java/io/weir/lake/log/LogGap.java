package io.weir.lake.log;

import java.util.Arrays;

/**
 * Entries that were written whole, and cannot be read.
 *
 * @param path of their chunk, or of its folder if they are missing
 * @param entry the number of the first
 * @param remains their damaged bytes; none if they are missing
 */
public record LogGap(String path, long entry, byte[] remains) {
    public String problem() {
        return "log entry " + entry + (remains.length == 0 ? " is missing" : " is damaged");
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
