package io.weir.lake.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompletedPart;

/**
 * Sends an object to S3 in the background, in parts if it is large. A part waits in a nameless local file, so
 * thousands of uploads can be open with no heap, and a killed process leaves nothing on its disk.
 *
 * <p>A multipart upload that is never completed is paid for and cannot be listed on every server. So its id is noted in
 * an object beside it, and the store aborts the upload when that note is deleted.
 */
final class S3Upload implements Store.Upload {
    static final String NOTE_SUFFIX = ".multipart";
    static final String CONTENT_TYPE = "application/octet-stream";

    private static final int PART_BYTES = 16 << 20;
    private static final int TRANSFER_BYTES = 256 << 10;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final S3Store store;
    private final S3Connection s3;
    private final String path;
    private final List<CompletableFuture<CompletedPart>> parts = new ArrayList<>();
    private @Nullable FileChannel spool;
    private @Nullable String uploadId;
    private boolean ended;

    S3Upload(S3Store store, S3Connection s3, String path) {
        this.store = store;
        this.s3 = s3;
        this.path = path;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (spool != null && spool.position() >= PART_BYTES) {
            sendPart();
        }
        FileChannel file = spool();
        for (int done = 0; done < length; ) {
            done += file.write(ByteBuffer.wrap(bytes, offset + done, Math.min(TRANSFER_BYTES, length - done)));
        }
    }

    private FileChannel spool() throws IOException {
        if (spool == null) {
            spool = FileChannel.open(
                    Files.createTempFile("weir-", ".part"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        }
        return spool;
    }

    private void sendPart() throws IOException {
        if (uploadId == null) {
            uploadId = s3.call(
                            path,
                            client -> client.createMultipartUpload(
                                    create -> create.bucket(s3.bucket()).key(s3.key(path))))
                    .uploadId();
            store.put(path + NOTE_SUFFIX, uploadId.getBytes(UTF_8));
        }
        String id = uploadId;
        int number = parts.size() + 1;
        FileChannel file = spool();
        parts.add(s3.inBackground(() -> {
            try (file) {
                String tag = s3.call(
                                path,
                                client -> client.uploadPart(
                                        part -> part.bucket(s3.bucket())
                                                .key(s3.key(path))
                                                .uploadId(id)
                                                .partNumber(number),
                                        body(file)))
                        .eTag();
                return CompletedPart.builder().partNumber(number).eTag(tag).build();
            }
        }));
        spool = null;
    }

    @Override
    public CompletableFuture<?> finish() throws IOException {
        CompletableFuture<?> durable;
        if (uploadId == null) {
            FileChannel file = spool();
            durable = s3.inBackground(() -> {
                try (file) {
                    return s3.call(
                            path,
                            client -> client.putObject(
                                    put -> put.bucket(s3.bucket()).key(s3.key(path)), body(file)));
                }
            });
        } else {
            sendPart();
            durable = s3.inBackground(this::complete);
        }
        ended = true;
        return durable;
    }

    /** Every part was started before this was, so waiting for them here cannot starve them of threads. */
    private String complete() throws IOException {
        List<CompletedPart> sent = new ArrayList<>();
        for (Future<CompletedPart> part : parts) {
            sent.add(Futures.await(part));
        }
        try {
            s3.call(
                    path,
                    client -> client.completeMultipartUpload(complete -> complete.bucket(s3.bucket())
                            .key(s3.key(path))
                            .uploadId(uploadId)
                            .multipartUpload(all -> all.parts(sent))));
        } catch (NoSuchFileException e) {
            // A retry finds the upload gone if the first attempt completed it.
            if (!store.exists(path)) {
                throw e;
            }
        }
        s3.call(
                path,
                client ->
                        client.deleteObject(delete -> delete.bucket(s3.bucket()).key(s3.key(path + NOTE_SUFFIX))));
        return path;
    }

    /** The client closes the stream of each attempt, and the file must outlive that. */
    private static RequestBody body(FileChannel file) throws IOException {
        return RequestBody.fromContentProvider(
                () -> new InputStream() {
                    private long position;

                    @Override
                    public int read() throws IOException {
                        byte[] one = new byte[1];
                        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
                    }

                    @Override
                    public int read(byte[] bytes, int offset, int length) throws IOException {
                        int count = file.read(ByteBuffer.wrap(bytes, offset, length), position);
                        position += Math.max(0, count);
                        return count;
                    }
                },
                file.size(),
                CONTENT_TYPE);
    }

    @Override
    public void close() throws IOException {
        if (!ended) {
            ended = true;
            if (spool != null) {
                spool.close();
            }
            // S3 may keep a part that arrives during the abort, so an upload with a slow one is left to the sweep.
            if (uploadId != null && awaitParts(TIMEOUT)) {
                store.delete(path + NOTE_SUFFIX);
            }
        }
    }

    /** Whether each part arrives or fails in this time. */
    boolean awaitParts(Duration time) {
        try {
            CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                    .get(time.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            // The parts themselves say which it was.
        }
        return parts.stream().allMatch(Future::isDone);
    }
}
