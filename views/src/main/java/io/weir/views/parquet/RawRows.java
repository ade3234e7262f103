package io.weir.views.parquet;

import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import io.weir.views.type.Field;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Messages on their way into a row group. Payloads skip the vectors: each is copied once, straight into its page. */
final class RawRows implements PendingRows {
    private static final List<Field> ENVELOPE = RawWriter.COLUMNS.subList(0, RawWriter.COLUMNS.size() - 1);
    /** Small batches wait uncompressed until they fill a page. Four times the size would save under 2% of the file. */
    private static final int GATHERED_PAGE_BYTES = 128 << 10;
    /** A batch this large makes pages of its own, so that nothing of it waits. */
    private static final int WHOLE_PAGE_BYTES = 64 << 10;

    private final List<LeafColumn> envelopeLeaves;
    private final byte[] format;
    private final RowVector envelopes;
    private final LongVector partitions;
    private final LongVector offsets;
    private final LongVector times;
    private final BytesVector keys;
    private final ListVector headers;
    private final BytesVector formats;
    private final LongVector formatVersions;
    private final ColumnChunk payloads;
    private final GrowableBuffer ownPage = new GrowableBuffer();
    private final GrowableBuffer sharedPage;
    private GrowableBuffer page = ownPage;
    private int pageBytes;
    private int pageRows;

    RawRows(ParquetSchema schema, byte[] format, WriteMemory memory) {
        int last = schema.leaves().size() - 1;
        this.envelopeLeaves = schema.leaves().subList(0, last);
        this.format = format;
        this.sharedPage = memory.sharedPage();
        this.payloads =
                new ColumnChunk(schema.leaves().get(last), memory.encoder().compression());
        this.envelopes = memory.vector(ENVELOPE);
        this.partitions = (LongVector) envelopes.field(0);
        this.offsets = (LongVector) envelopes.field(1);
        this.times = (LongVector) envelopes.field(2);
        this.keys = (BytesVector) envelopes.field(3);
        this.headers = (ListVector) envelopes.field(4);
        this.formats = (BytesVector) envelopes.field(5);
        this.formatVersions = (LongVector) envelopes.field(6);
    }

    /** Adds the message that the cursor is at, and those after it of its day. Returns whether there are more. */
    boolean addDay(Batch batch, Frames message) throws IOException {
        boolean whole = batch.length() >= WHOLE_PAGE_BYTES;
        if (whole) {
            endPage();
            page = sharedPage;
            page.clear();
        } else if (page.size() == 0) {
            page.reserve(batch.length());
        }
        pageBytes = whole ? ColumnChunk.PAGE_BYTES : GATHERED_PAGE_BYTES;
        long day = RawWriter.dayOf(message);
        boolean more;
        do {
            add(batch.partition(), message);
            more = message.nextKept();
        } while (more && RawWriter.dayOf(message) == day);
        if (whole) {
            endPage();
            page = ownPage;
        }
        return more;
    }

    private void add(int partition, Frames message) throws IOException {
        partitions.add(partition);
        offsets.add(message.offset());
        times.add(message.ingestedAtMicros());
        if (message.keyLength() < 0) {
            keys.addNull();
        } else {
            keys.add(message.bytes(), message.keyStart(), message.keyLength());
        }
        if (message.headersLength() > 0) {
            addHeaders(message);
        }
        headers.endRow();
        formats.add(format, 0, format.length);
        formatVersions.add(RawWriter.FORMAT_VERSION);
        envelopes.endRow();

        int length = message.payloadLength();
        if (page.size() + Integer.BYTES + length > pageBytes) {
            endPage();
        }
        page.writeInt(length);
        page.write(message.bytes(), message.payloadStart(), length);
        pageRows++;
    }

    @Override
    public RowVector vector() {
        return envelopes;
    }

    @Override
    public int count() {
        return envelopes.size();
    }

    @Override
    public long heapBytes() {
        return envelopes.heapBytes() + payloads.bytes() + ownPage.bytes().length;
    }

    @Override
    public List<ColumnChunk> encode(ColumnEncoder encoder, boolean indexed) throws IOException {
        endPage();
        List<ColumnChunk> chunks = encoder.encode(envelopeLeaves, envelopes, indexed);
        chunks.add(payloads);
        return chunks;
    }

    private void addHeaders(Frames message) {
        RowVector entries = (RowVector) headers.elements();
        ByteBuffer in = ByteBuffer.wrap(message.bytes(), message.headersStart(), message.headersLength())
                .order(ByteOrder.LITTLE_ENDIAN);
        while (in.hasRemaining()) {
            addText(in, (BytesVector) entries.field(0));
            addText(in, (BytesVector) entries.field(1));
            entries.endRow();
        }
    }

    private static void addText(ByteBuffer in, BytesVector texts) {
        int length = in.getInt();
        texts.add(in.array(), in.position(), length);
        in.position(in.position() + length);
    }

    private void endPage() throws IOException {
        if (pageRows > 0) {
            payloads.addData(page, pageRows, pageRows);
            page.clear();
            pageRows = 0;
        }
    }
}
