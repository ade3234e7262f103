package io.weir.lake.message;

import java.util.HashMap;
import java.util.Map;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Points at the parts of a message where they arrived. One is reused for all the messages of a request. */
public final class MessageSlices {
    private static final byte[] EMPTY = {};

    private byte[] key = EMPTY;
    private int keyStart;
    private int keyLength = -1;
    private byte[] headers = EMPTY;
    private byte[] payload = EMPTY;
    private int payloadStart;
    private int payloadLength;

    public MessageSlices set(byte @Nullable [] wholeKey, byte[] encodedHeaders, byte[] wholePayload) {
        setKey(wholeKey == null ? EMPTY : wholeKey, 0, wholeKey == null ? -1 : wholeKey.length);
        setHeaders(encodedHeaders);
        setPayload(wholePayload, 0, wholePayload.length);
        return this;
    }

    /** Leaves no key, no headers and an empty payload. */
    public void clear() {
        set(null, EMPTY, EMPTY);
    }

    /** A length of -1 means no key. */
    public void setKey(byte[] bytes, int start, int length) {
        key = bytes;
        keyStart = start;
        keyLength = length;
    }

    /** Takes what {@link Headers#encode} gives. */
    public void setHeaders(byte[] encoded) {
        headers = encoded;
    }

    public void setPayload(byte[] bytes, int start, int length) {
        payload = bytes;
        payloadStart = start;
        payloadLength = length;
    }

    public int keyLength() {
        return keyLength;
    }

    public int headersLength() {
        return headers.length;
    }

    public byte[] payloadBytes() {
        return payload;
    }

    public int payloadStart() {
        return payloadStart;
    }

    public int payloadLength() {
        return payloadLength;
    }

    /** Key, headers and payload together. */
    public long size() {
        return (long) Math.max(0, keyLength) + headers.length + payloadLength;
    }

    public boolean looksBlank() {
        return payloadLength == 0 && keyLength < 0 && Blank.isMarked(headers, 0, headers.length);
    }

    /** See {@link Frames#isTombstone}. */
    public boolean isTombstone() {
        return payloadLength == 0 && ReservedHeaders.marksNull(headers, 0, headers.length);
    }

    /** Makes {@link Frames#schemaNumber} this, whatever the publisher has sent. */
    public void setSchemaNumber(int number) {
        if (ReservedHeaders.schema(headers, 0, headers.length) != number) {
            Map<String, String> all = new HashMap<>(Headers.decode(headers, 0, headers.length));
            all.put(ReservedHeaders.SCHEMA, Integer.toString(number));
            headers = Headers.encode(all);
        }
    }

    public byte[] keyBytes() {
        return key;
    }

    public int keyStart() {
        return keyStart;
    }

    /** The partition of this message's key, which it must have, by the rule of Kafka's default partitioner. */
    public int partitionOfKey(int partitions) {
        return (Murmur2.hash(key, keyStart, keyLength) & Integer.MAX_VALUE) % partitions;
    }

    /** Adds the key, the headers and the payload to a checksum. */
    public void update(Checksum checksum) {
        if (keyLength > 0) {
            checksum.update(key, keyStart, keyLength);
        }
        if (headers.length > 0) {
            checksum.update(headers);
        }
        checksum.update(payload, payloadStart, payloadLength);
    }

    /** Writes the key, the headers and the payload, one after another. */
    public void copyTo(byte[] target, int at) {
        int keyBytes = Math.max(0, keyLength);
        System.arraycopy(key, keyStart, target, at, keyBytes);
        System.arraycopy(headers, 0, target, at + keyBytes, headers.length);
        System.arraycopy(payload, payloadStart, target, at + keyBytes + headers.length, payloadLength);
    }
}
