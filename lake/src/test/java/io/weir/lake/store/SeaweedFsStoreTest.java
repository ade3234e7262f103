package io.weir.lake.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class SeaweedFsStoreTest extends StoreContract {
    private static SeaweedFs server;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        server = new SeaweedFs(folder);
    }

    @AfterAll
    static void stop() throws InterruptedException {
        server.close();
    }

    @Override
    protected Store open() throws IOException {
        return Minio.location(server.endpoint(), "contract/" + UUID.randomUUID())
                .open();
    }

    /** Its gateway makes the losers of each race wait for about 9 s. */
    @Override
    protected int races() {
        return 2;
    }
}
