package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.iceberg.RestCatalog;
import io.weir.tests.support.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpkeepSchedulerTest {
    @Test
    void aDeclaredTableIsInTheCatalogBeforeItsFirstCommit(@TempDir Path folder) throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{}")) {
            lake.listener = new IcebergTables(lake.store);
            lake.start("{views: {a: {columns: [{name: v, type: int}]}}}");
            RestCatalog catalog = new RestCatalog(lake.store);

            lake.upkeepScheduler.watch(() -> List.of(lake.owner));

            Wait.until(
                    "the table is there",
                    () -> catalog.get("/v1/namespaces/t/tables/a", Map.of(), topic -> true)
                                    .status()
                            == 200);
            assertThat(lake.commits()).isZero();
        }
    }
}
