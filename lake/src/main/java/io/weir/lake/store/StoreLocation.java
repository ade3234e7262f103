package io.weir.lake.store;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;

/** Says where a lake is, in a form that can travel to the tasks of a job. Its text form holds no secret. */
public sealed interface StoreLocation extends Serializable {
    Store open() throws IOException;

    /** A folder, by its absolute path. */
    record Folder(String path) implements StoreLocation {
        @Override
        public Store open() {
            return new FolderStore(Path.of(path));
        }

        @Override
        public String toString() {
            return path;
        }
    }

    /** @param prefix with no slash at either end; empty for the whole bucket */
    record Bucket(String name, String prefix, S3Settings settings) implements StoreLocation {
        @Override
        public Store open() throws IOException {
            return new S3Store(this);
        }

        @Override
        public String toString() {
            return "s3://" + name + (prefix.isEmpty() ? "" : "/" + prefix);
        }
    }
}
