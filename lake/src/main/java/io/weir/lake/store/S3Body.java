package io.weir.lake.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.utils.Md5Utils;

/** What a PUT sends. Each has an MD5, the one checksum that every server knows, as Object Lock refuses a PUT without. */
record S3Body(RequestBody content, String md5) {
    private static final String CONTENT_TYPE = "application/octet-stream";

    static S3Body of(ByteParts parts) throws IOException {
        return of(parts::open, parts.length());
    }

    static S3Body of(FileChannel file) throws IOException {
        return of(() -> LocalFiles.read(file), file.size());
    }

    private static S3Body of(ContentStreamProvider bytes, long length) throws IOException {
        return new S3Body(
                RequestBody.fromContentProvider(bytes, length, CONTENT_TYPE), Md5Utils.md5AsBase64(bytes.newStream()));
    }
}
