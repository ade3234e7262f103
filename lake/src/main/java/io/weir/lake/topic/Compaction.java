package io.weir.lake.topic;

import java.io.Serializable;

/**
 * Whether small files are merged in the background, and up to what size.
 *
 * @param targetBytes {@code weir compact} uses it also where this is not enabled
 */
public record Compaction(boolean enabled, long targetBytes) implements Serializable {
    public static final Compaction DEFAULT = new Compaction(true, 128L << 20);
    public static final Compaction OFF = new Compaction(false, DEFAULT.targetBytes);
}
