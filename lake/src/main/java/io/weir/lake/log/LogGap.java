package io.weir.lake.log;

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
}
