package io.weir.tests.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStream;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;

/** Looks for a text in every object of a lake, with all compression undone, by no knowledge of Weir's own formats. */
public final class MarkerSearch {
    private static final String ZSTD = new String(new byte[] {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd}, ISO_8859_1);

    private MarkerSearch() {}

    /** The paths of those that hold it, in their name or their content. */
    public static List<String> holders(Store store, String marker) throws IOException {
        List<String> found = new ArrayList<>();
        for (String folder : List.of(Layout.TOPICS, Layout.PRIVATE)) {
            for (Store.Entry file : store.list(folder)) {
                if (file.path().contains(marker)
                        || unpacked(store.read(file.path()).orElse(new byte[0])).contains(marker)) {
                    found.add(file.path());
                }
            }
        }
        return found;
    }

    private static String unpacked(byte[] bytes) throws IOException {
        String plain = new String(bytes, ISO_8859_1);
        ByteArrayOutputStream more = new ByteArrayOutputStream();
        if (plain.startsWith("Obj\1")) {
            try (DataFileStream<Object> avro =
                    new DataFileStream<>(new ByteArrayInputStream(bytes), new GenericDatumReader<>())) {
                while (avro.hasNext()) {
                    ByteBuffer block = avro.nextBlock();
                    more.write(block.array(), block.arrayOffset() + block.position(), block.remaining());
                }
            }
        }
        for (int at = plain.indexOf(ZSTD); at >= 0; at = plain.indexOf(ZSTD, at + 1)) {
            try {
                int size = (int) Zstd.findFrameCompressedSize(bytes, at, bytes.length - at);
                try (InputStream frame = new ZstdInputStream(new ByteArrayInputStream(bytes, at, size))) {
                    frame.transferTo(more);
                }
            } catch (ZstdException | IOException noFrame) { // Those four bytes were there by chance.
            }
        }
        return plain + more.toString(ISO_8859_1);
    }
}
