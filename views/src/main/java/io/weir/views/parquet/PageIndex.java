package io.weir.views.parquet;

import java.io.IOException;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.Util;

/**
 * What a file says of one chunk's pages, encoded.
 *
 * @param columnIndex their bounds; empty if not every page has some
 * @param offsetIndex their places
 */
record PageIndex(byte[] columnIndex, byte[] offsetIndex) {
    /** @param shift is added to each page's place */
    static PageIndex of(byte[] columnIndex, OffsetIndex places, long shift) throws IOException {
        GrowableBuffer encoded = new GrowableBuffer();
        Util.writeOffsetIndex(
                new OffsetIndex(places.getPage_locations().stream()
                        .map(page -> new PageLocation(page).setOffset(page.getOffset() + shift))
                        .toList()),
                encoded);
        return new PageIndex(columnIndex, encoded.copy());
    }
}
