package io.weir.views.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weir.lake.manifest.RowSelection;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Table;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** The records of a file that {@link CsvWriter} wrote, as bytes, so that those which are kept stay exactly as they are. */
public record CsvRecords(RangeReader store, String path, long bytes) {
    private static final int READ_BYTES = 1 << 20;

    /** Enough for the columns that Weir adds, which end each record and need no quotes. */
    private static final int TAIL_BYTES = 128;

    /** Copies the header and the rows that are not selected. Returns how many are. */
    public long copyWithout(RowSelection unwanted, OutputStream target) throws IOException {
        OutputStream out = new BufferedOutputStream(target, READ_BYTES);
        ByteArrayOutputStream record = new ByteArrayOutputStream();
        List<String> header = List.of();
        boolean quoted = false;
        long dropped = 0;
        for (long position = 0; position < bytes; position += READ_BYTES) {
            byte[] piece = store.read(path, position, (int) Math.min(READ_BYTES, bytes - position));
            int start = 0;
            for (int at = 0; at < piece.length; at++) {
                quoted ^= piece[at] == '"';
                if (piece[at] == '\n' && !quoted) {
                    record.write(piece, start, at + 1 - start);
                    start = at + 1;
                    List<String> fields = lastFields(record.toByteArray());
                    if (header.isEmpty() || !isSelected(unwanted, header, fields)) {
                        record.writeTo(out);
                    } else {
                        dropped++;
                    }
                    header = header.isEmpty() ? fields : header;
                    record.reset();
                }
            }
            record.write(piece, start, piece.length - start);
        }
        out.flush();
        return dropped;
    }

    /** The last comes first. */
    private static List<String> lastFields(byte[] record) {
        int length = Math.min(record.length, TAIL_BYTES);
        List<String> fields = Arrays.asList(new String(record, record.length - length, length, ISO_8859_1)
                .strip()
                .split(",", -1));
        Collections.reverse(fields);
        return fields;
    }

    private static boolean isSelected(RowSelection rows, List<String> header, List<String> fields) {
        return rows.contains(
                Integer.parseInt(fields.get(header.indexOf(Table.PARTITION.name()))),
                Long.parseLong(fields.get(header.indexOf(Table.OFFSET.name()))),
                header.get(0).equals(Table.INDEX.name()) ? Integer.parseInt(fields.get(0)) : 0);
    }
}
