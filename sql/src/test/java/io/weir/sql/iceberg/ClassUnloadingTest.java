package io.weir.sql.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.TestLake;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassUnloadingTest {
    @Test
    void aJobThatWroteIcebergMetadataLeavesNothingThatKeepsItsClasses(@TempDir Path folder) throws Exception {
        TestLake lake = new TestLake(folder, "v: {columns: [{name: n, type: int}]}");
        lake.commit("{\"n\":1}");

        WeakReference<ClassLoader> loader = runAsAJob(folder);
        // The JDK itself remembers the last record class whose methods it linked, until another job links its own.
        lake.commit("{\"n\":2}");
        runAsAJob(folder);
        for (int collections = 0; collections < 10 && !loader.refersTo(null); collections++) {
            System.gc();
        }

        assertThat(lake.store.list("topics/My-Shop/iceberg/v_v1/manifests")).isNotEmpty();
        assertThat(loader.get()).isNull();
    }

    /** In a class loader and a thread of its own, as in a task manager. */
    private static WeakReference<ClassLoader> runAsAJob(Path lake) throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            FutureTask<?> job = new FutureTask<>(() -> loader.loadClass(Job.class.getName())
                    .getMethod("run", Path.class)
                    .invoke(null, lake));
            Thread task = new Thread(job);
            task.setContextClassLoader(loader);
            task.start();
            task.join();
            job.get();
            return new WeakReference<>(loader);
        }
    }

    public static final class Job {
        public static void run(Path lake) throws IOException {
            try (Store store = new StoreLocation.Folder(lake.toString()).open()) {
                new IcebergTables(store).committed(TestLake.TOPIC);
            }
        }
    }
}
