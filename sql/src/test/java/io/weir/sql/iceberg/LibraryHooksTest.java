package io.weir.sql.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.sql.TestLake;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibraryHooksTest {
    @Test
    void aCommitLeavesNoHookOfTheLibraryAndTakesNoOther(@TempDir Path folder) throws Exception {
        TestLake lake = new TestLake(folder, "v: {columns: [{name: n, type: int}]}");
        lake.commit("{\"n\":1}");
        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        assertThat(LibraryHooks.all()).noneMatch(hook -> hook.getName().contains("ThreadPoolExecutor"));

        Thread other = new Thread(() -> {}, "another's hook");
        Runtime.getRuntime().addShutdownHook(other);
        LibraryHooks.remove();
        assertThat(Runtime.getRuntime().removeShutdownHook(other)).isTrue();
    }
}
