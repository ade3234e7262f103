package io.weir.lake.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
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
    /** Exactly, for each part but the last: Cloudflare R2 refuses parts that differ. */
    static final int PART_BYTES = 16 << 20;

    private static final int MAX_COPIED_PARTS = 100;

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
        for (int done = 0; done < length; ) {
            if (spool().position() == PART_BYTES) {
                sendPart();
            }
            int count = (int) Math.min(length - done, PART_BYTES - spool().position());
            LocalFiles.append(spool(), ByteBuffer.wrap(bytes, offset + done, count));
            done += count;
        }
    }

    /** Makes the object from another, in parts, as one request copies 5 GiB at most. It notes nothing among a table's files. */
    void copy(String source, long bytes) throws IOException {
        String id = begin();
        long partBytes = Math.max(PART_BYTES, bytes / MAX_COPIED_PARTS + 1);
        try {
            for (long start = 0; start < bytes; start += partBytes) {
                int number = parts.size() + 1;
                String range = "bytes=" + start + "-" + (Math.min(bytes, start + partBytes) - 1);
                String tag = s3.call(
                                source,
                                client -> client.uploadPartCopy(part -> part.sourceBucket(s3.bucket())
                                        .sourceKey(s3.key(source))
                                        .copySourceRange(range)
                                        .destinationBucket(s3.bucket())
                                        .destinationKey(s3.key(path))
                                        .uploadId(id)
                                        .partNumber(number)))
                        .copyPartResult()
                        .eTag();
                parts.add(CompletableFuture.completedFuture(
                        CompletedPart.builder().partNumber(number).eTag(tag).build()));
            }
            joinParts();
        } catch (IOException e) {
            store.abort(path, id);
            throw e;
        }
    }

    private String begin() throws IOException {
        uploadId = s3.call(
                        path,
                        client -> client.createMultipartUpload(
                                create -> create.bucket(s3.bucket()).key(s3.key(path))))
                .uploadId();
        return uploadId;
    }

    private FileChannel spool() throws IOException {
        if (spool == null) {
            spool = LocalFiles.temporary();
        }
        return spool;
    }

    private void sendPart() throws IOException {
        if (uploadId == null) {
            store.put(path + NOTE_SUFFIX, begin().getBytes(UTF_8));
        }
        String id = uploadId;
        int number = parts.size() + 1;
        FileChannel file = spool();
        parts.add(s3.inBackground(() -> {
            try (file) {
                S3Body body = S3Body.of(file);
                String tag = s3.call(
                                path,
                                client -> client.uploadPart(
                                        part -> part.bucket(s3.bucket())
                                                .key(s3.key(path))
                                                .uploadId(id)
                                                .partNumber(number)
                                                .contentMD5(body.md5()),
                                        body.content()))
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
                    return store.put(path, S3Body.of(file), null);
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
        joinParts();
        s3.call(
                path,
                client ->
                        client.deleteObject(delete -> delete.bucket(s3.bucket()).key(s3.key(path + NOTE_SUFFIX))));
        return path;
    }

    private void joinParts() throws IOException {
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
