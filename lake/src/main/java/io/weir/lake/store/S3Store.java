package io.weir.lake.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.PutObjectResponse;

/** A store in a bucket that honours {@code If-None-Match: *} and whose listings are up to date, as Amazon's are. */
final class S3Store implements Store {
    private static final int MAX_DELETES = 1000;
    private static final int BAD_REQUEST = 400;
    private static final int PRECONDITION_FAILED = 412;

    private final StoreLocation.Bucket location;
    private final S3Connection s3;

    S3Store(StoreLocation.Bucket location) throws IOException {
        this.location = location;
        this.s3 = new S3Connection(location);
    }

    @Override
    public URI uri() {
        try {
            return new URI("s3", location.name(), "/" + s3.key(""), null, null);
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public Optional<byte[]> read(String path) throws IOException {
        try {
            return Optional.of(get(path, null));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }

    @Override
    public byte[] read(String path, long position, int length) throws IOException {
        byte[] bytes = length == 0 ? new byte[0] : get(path, "bytes=" + position + "-" + (position + length - 1));
        if (bytes.length != length) {
            throw new EOFException(path + " ends before byte " + (position + length));
        }
        return bytes;
    }

    private byte[] get(String path, @Nullable String range) throws IOException {
        return s3.call(
                path,
                client -> client.getObjectAsBytes(
                                get -> get.bucket(s3.bucket()).key(s3.key(path)).range(range))
                        .asByteArrayUnsafe());
    }

    @Override
    public List<byte[]> readAll(List<String> paths) throws IOException {
        return together(paths.stream()
                .<Callable<byte[]>>map(path -> () -> get(path, null))
                .toList());
    }

    @Override
    public List<byte[]> readRanges(List<Range> ranges) throws IOException {
        return together(ranges.stream()
                .<Callable<byte[]>>map(range -> () -> read(range.path(), range.position(), range.length()))
                .toList());
    }

    private List<byte[]> together(List<Callable<byte[]>> requests) throws IOException {
        List<Future<byte[]>> reads = new ArrayList<>();
        for (Callable<byte[]> request : requests) {
            reads.add(s3.inBackground(request));
        }
        List<byte[]> objects = new ArrayList<>();
        for (Future<byte[]> read : reads) {
            objects.add(Futures.await(read));
        }
        return objects;
    }

    @Override
    public OptionalLong size(String path) throws IOException {
        try {
            return OptionalLong.of(s3.call(
                    path,
                    client -> client.headObject(head -> head.bucket(s3.bucket()).key(s3.key(path)))
                            .contentLength()));
        } catch (NoSuchFileException absent) {
            return OptionalLong.empty();
        }
    }

    @Override
    public List<Entry> list(String folder) throws IOException {
        return list(folder, null);
    }

    @Override
    public List<Entry> listAfter(String folder, String path) throws IOException {
        return list(folder, s3.key(path));
    }

    private List<Entry> list(String folder, @Nullable String afterKey) throws IOException {
        int root = s3.key("").length();
        return s3.call(
                folder,
                client -> client
                        .listObjectsV2Paginator(list -> list.bucket(s3.bucket())
                                .prefix(s3.key(folder + "/"))
                                .startAfter(afterKey))
                        .contents()
                        .stream()
                        .filter(object -> !object.key().endsWith("/"))
                        .map(object -> new Entry(object.key().substring(root), object.size()))
                        .sorted(Comparator.comparing(Entry::path))
                        .toList());
    }

    @Override
    public List<String> folders(String folder) throws IOException {
        String prefix = s3.key(folder + "/");
        return s3.call(
                folder,
                client -> client
                        .listObjectsV2Paginator(
                                list -> list.bucket(s3.bucket()).prefix(prefix).delimiter("/"))
                        .commonPrefixes()
                        .stream()
                        .map(CommonPrefix::prefix)
                        .map(name -> name.substring(prefix.length(), name.length() - 1))
                        .sorted()
                        .toList());
    }

    @Override
    public boolean create(String path, byte[] bytes) throws IOException {
        return create(path, ByteParts.of(bytes));
    }

    @Override
    public boolean create(String path, ByteParts parts) throws IOException {
        try {
            put(path, S3Body.of(parts), "*");
            return true;
        } catch (S3RefusalException e) {
            if (e.status() == PRECONDITION_FAILED) {
                return parts.areStoredAt(this, path);
            }
            throw e;
        }
    }

    @Override
    public void put(String path, byte[] bytes) throws IOException {
        put(path, S3Body.of(ByteParts.of(bytes)), null);
    }

    PutObjectResponse put(String path, S3Body body, @Nullable String ifNoneMatch) throws IOException {
        return s3.call(
                path,
                client -> client.putObject(
                        put -> put.bucket(s3.bucket())
                                .key(s3.key(path))
                                .contentMD5(body.md5())
                                .ifNoneMatch(ifNoneMatch),
                        body.content()));
    }

    @Override
    public Upload upload(String path) {
        return new S3Upload(this, s3, path);
    }

    @Override
    public void move(String from, String to) throws IOException {
        moveAll(Map.of(from, to));
    }

    /** S3 has no rename, but a copy appears whole, and is made inside the bucket. */
    @Override
    public void moveAll(Map<String, String> moves) throws IOException {
        List<Future<Boolean>> copies = new ArrayList<>();
        for (Map.Entry<String, String> move : moves.entrySet()) {
            copies.add(s3.inBackground(() -> copy(move.getKey(), move.getValue())));
        }
        for (Future<Boolean> copy : copies) {
            Futures.await(copy);
        }
        deleteAll(List.copyOf(moves.keySet()));
    }

    /** Returns false if it had been moved already. */
    private boolean copy(String from, String to) throws IOException {
        try {
            s3.call(
                    from,
                    client -> client.copyObject(copy -> copy.sourceBucket(s3.bucket())
                            .sourceKey(s3.key(from))
                            .destinationBucket(s3.bucket())
                            .destinationKey(s3.key(to))));
            return true;
        } catch (IOException e) {
            // Servers differ in how they report a missing source, and one too large to copy at once.
            OptionalLong size = size(from);
            if (size.orElse(0) > S3Upload.PART_BYTES
                    && e instanceof S3RefusalException refusal
                    && refusal.status() == BAD_REQUEST) {
                new S3Upload(this, s3, to).copy(from, size.getAsLong());
                return true;
            }
            if (size.isPresent()) {
                throw e;
            }
            if (!exists(to)) {
                throw new NoSuchFileException(from);
            }
            return false;
        }
    }

    @Override
    public void delete(String path) throws IOException {
        abortIfUploadNote(path);
        s3.call(
                path,
                client ->
                        client.deleteObject(delete -> delete.bucket(s3.bucket()).key(s3.key(path))));
    }

    @Override
    public void deleteAll(List<String> paths) throws IOException {
        for (int start = 0; start < paths.size(); start += MAX_DELETES) {
            List<ObjectIdentifier> keys = new ArrayList<>();
            for (String path : paths.subList(start, Math.min(paths.size(), start + MAX_DELETES))) {
                abortIfUploadNote(path);
                keys.add(ObjectIdentifier.builder().key(s3.key(path)).build());
            }
            DeleteObjectsResponse response = s3.call(
                    paths.get(start),
                    client -> client.deleteObjects(delete -> delete.bucket(s3.bucket())
                            .delete(all -> all.objects(keys).quiet(true))));
            if (!response.errors().isEmpty()) {
                throw new IOException(
                        "cannot delete " + response.errors().get(0).key() + ": "
                                + response.errors().get(0).code());
            }
        }
    }

    private void abortIfUploadNote(String path) throws IOException {
        Optional<byte[]> id = path.endsWith(S3Upload.NOTE_SUFFIX) ? read(path) : Optional.empty();
        if (id.isPresent()) {
            abort(path.substring(0, path.length() - S3Upload.NOTE_SUFFIX.length()), new String(id.get(), UTF_8));
        }
    }

    void abort(String path, String uploadId) throws IOException {
        try {
            s3.call(
                    path,
                    client -> client.abortMultipartUpload(
                            abort -> abort.bucket(s3.bucket()).key(s3.key(path)).uploadId(uploadId)));
        } catch (NoSuchFileException ended) {
            // It was completed or aborted before.
        }
    }

    @Override
    public void close() {
        s3.close();
    }
}
