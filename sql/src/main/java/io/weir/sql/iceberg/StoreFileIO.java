package io.weir.sql.iceberg;

import io.weir.lake.store.Store;
import io.weir.sql.table.AbsoluteLocations;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/**
 * Lets Iceberg's library read and write the small files of one table's metadata, each whole. It deletes only below
 * that table's Iceberg folder: data files belong to the manifests.
 */
final class StoreFileIO implements FileIO {
    private static final long serialVersionUID = 1;

    private final transient Store store;
    private final String root;
    private final String ownFolder;
    private final Set<String> written = ConcurrentHashMap.newKeySet();

    StoreFileIO(Store store, String icebergFolder) {
        this.store = store;
        this.root = AbsoluteLocations.of(store, "");
        this.ownFolder = root + icebergFolder + "/";
    }

    @Override
    public InputFile newInputFile(String location) {
        try {
            return new InMemoryInputFile(
                    location,
                    store.read(path(location)).orElseThrow(() -> new NotFoundException("%s is missing", location)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return new OutputFile() {
            @Override
            public PositionOutputStream create() {
                return new WholeFile(location);
            }

            @Override
            public PositionOutputStream createOrOverwrite() {
                return create();
            }

            @Override
            public String location() {
                return location;
            }

            @Override
            public InputFile toInputFile() {
                return newInputFile(location);
            }
        };
    }

    @Override
    public void deleteFile(String location) {
        try {
            if (location.startsWith(ownFolder)) {
                store.delete(path(location));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** For a file that was written in another way. */
    void wrote(String location) {
        written.add(location);
    }

    /** For when no version will ever refer to what was written through this. */
    void deleteWritten() {
        written.forEach(this::deleteFile);
    }

    private String path(String location) {
        if (!location.startsWith(root)) {
            throw new NotFoundException("%s is not in the lake %s", location, root);
        }
        return location.substring(root.length());
    }

    private final class WholeFile extends PositionOutputStream {
        private final String location;
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private boolean closed;

        WholeFile(String location) {
            this.location = location;
        }

        @Override
        public long getPos() {
            return bytes.size();
        }

        @Override
        public void write(int value) {
            bytes.write(value);
        }

        @Override
        public void write(byte[] source, int start, int length) {
            bytes.write(source, start, length);
        }

        @Override
        public void close() throws IOException {
            if (!closed) {
                closed = true;
                written.add(location);
                store.put(path(location), bytes.toByteArray());
            }
        }
    }
}
