package io.weir.lake.store;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;

/** An object's bytes as slices of arrays that nobody changes, so that a large one needs no array of its full size. */
public record ByteParts(List<ByteBuffer> slices) {
    public static ByteParts of(byte[] bytes) {
        return new ByteParts(List.of(ByteBuffer.wrap(bytes)));
    }

    public long length() {
        return slices.stream().mapToLong(ByteBuffer::remaining).sum();
    }

    public byte[] joined() {
        ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(length()));
        slices.forEach(slice -> all.put(slice.duplicate()));
        return all.array();
    }

    InputStream open() {
        return new SequenceInputStream(Collections.enumeration(slices.stream()
                .map(slice -> new ByteArrayInputStream(slice.array(), slice.position(), slice.remaining()))
                .toList()));
    }

    boolean areStoredAt(Store store, String path) throws IOException {
        if (!store.size(path).equals(OptionalLong.of(length()))) {
            return false;
        }
        InputStream stored = RangeStream.open(store, path, 0, length());
        for (ByteBuffer slice : slices) {
            if (!slice.equals(ByteBuffer.wrap(stored.readNBytes(slice.remaining())))) {
                return false;
            }
        }
        return true;
    }
}
