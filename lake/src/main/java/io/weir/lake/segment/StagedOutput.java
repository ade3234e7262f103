package io.weir.lake.segment;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * A file being staged, which counts and hashes what it is given. It has no buffer, and each write goes to the store,
 * so write in large pieces. Closing it unfinished discards it.
 */
public final class StagedOutput extends OutputStream {
    private final Staging staging;
    private final String stagedPath;
    private final Store.Upload upload;
    private final MessageDigest digest = Sha256.digest();
    private long position;

    StagedOutput(Staging staging, String stagedPath, Store.Upload upload) {
        this.staging = staging;
        this.stagedPath = stagedPath;
        this.upload = upload;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        upload.write(bytes, offset, length);
        digest.update(bytes, offset, length);
        position += length;
    }

    public long position() {
        return position;
    }

    /**
     * Ends the file. It is durable after {@link Staging#awaitFinished}.
     *
     * @param path where it will be, from the topic's folder
     */
    public StagedFile finish(
            Artifact.Kind kind, @Nullable String view, @Nullable Integer version, String path, long rows)
            throws IOException {
        staging.finishing(upload.finish());
        String sha256 = HexFormat.of().formatHex(digest.digest());
        return new StagedFile(stagedPath, new Artifact(kind, view, version, path, rows, position, sha256));
    }

    @Override
    public void close() throws IOException {
        upload.close();
    }
}
