package io.weir.lake.log;

import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;

/** Where an entry's bytes are, in a shared log or among those that were moved out of one. */
public record EntryPlace(long entry, String path, int position, int size) {
    /** Small gaps between entries are read along, which is cheaper than a request for each. */
    private static final int GAP_BYTES = 4 << 10;

    private static final int RANGES_AT_ONCE = 256;

    /**
     * The bytes of the first few places: at least one, and within a window if several.
     *
     * @throws NoSuchFileException or {@link EOFException} only if the first is missing
     */
    static List<ByteBuffer> readSome(Store store, List<EntryPlace> places) throws IOException {
        List<Store.Range> ranges = new ArrayList<>();
        List<Integer> rangeOfPlace = new ArrayList<>();
        long bytes = 0;
        for (EntryPlace place : places) {
            Store.Range last = ranges.isEmpty() ? null : ranges.get(ranges.size() - 1);
            long gap = last == null || !last.path().equals(place.path)
                    ? Long.MAX_VALUE
                    : place.position - last.position() - last.length();
            bytes += place.size + (gap <= GAP_BYTES ? gap : 0);
            if (last != null && (bytes > LogReader.WINDOW_BYTES || ranges.size() == RANGES_AT_ONCE)) {
                break;
            } else if (last != null && gap <= GAP_BYTES) {
                ranges.set(ranges.size() - 1, new Store.Range(place.path, last.position(), (int)
                        (last.length() + gap + place.size)));
            } else {
                ranges.add(new Store.Range(place.path, place.position, place.size));
            }
            rangeOfPlace.add(ranges.size() - 1);
        }
        List<byte[]> read;
        try {
            read = store.readRanges(ranges);
        } catch (NoSuchFileException | EOFException missing) {
            if (rangeOfPlace.size() == 1) {
                throw missing;
            }
            return readSome(store, places.subList(0, 1));
        }
        List<ByteBuffer> slices = new ArrayList<>();
        for (int range : rangeOfPlace) {
            EntryPlace place = places.get(slices.size());
            slices.add(ByteBuffer.wrap(
                    read.get(range), (int) (place.position - ranges.get(range).position()), place.size));
        }
        return slices;
    }

    /** As much of it as is there. */
    byte[] remains(Store store) throws IOException {
        long left = Math.min(size, store.size(path).orElse(0) - position);
        try {
            return left <= 0 ? new byte[0] : store.read(path, position, (int) left);
        } catch (NoSuchFileException gone) {
            return new byte[0];
        }
    }
}
