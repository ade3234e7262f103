package io.weir.lake.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.error.LakeGoneException;
import io.weir.lake.run.Runs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GuardedStoreTest extends StoreContract {
    private final List<Runnable> background = new ArrayList<>();
    private long nanos;
    private int looks;

    @Override
    protected Store open() {
        return new GuardedStore(new MemoryStore(true));
    }

    private Store joined(Store real) throws IOException {
        Lake lake = new Lake(new GuardedStore(real, background::add, () -> nanos));
        lake.runs().join(lake.runs().next("job", Instant.EPOCH));
        return lake.store();
    }

    @Test
    void aFolderThatHasGoneIsNotMadeAgainAndServesWhenItIsBack(@TempDir Path folder) throws IOException {
        Path root = folder.resolve("lake");
        Store guarded = joined(new FolderStore(root));
        Path away = Files.move(root, folder.resolve("away"));

        assertThatThrownBy(() -> guarded.create("a/b", bytes("x"))).isInstanceOf(LakeGoneException.class);
        assertThatThrownBy(() -> guarded.upload("a/c")).isInstanceOf(LakeGoneException.class);
        assertThatThrownBy(guarded::prepareForJob).isInstanceOf(LakeGoneException.class);
        assertThat(root).doesNotExist();

        Files.move(away, root);
        assertThat(guarded.create("a/b", bytes("x"))).isTrue();
    }

    @Test
    void anotherLakeWithARunOfTheSameNumberIsNotThisOne() throws IOException {
        MemoryStore real = new MemoryStore(true);
        Store guarded = joined(real);

        real.objects.clear();
        new Lake(real).runs().join(new Runs.Run("another job", Instant.EPOCH, 0));

        assertThatThrownBy(() -> guarded.exists("a")).hasMessageContaining("has vanished or been replaced");
    }

    @Test
    void aBusyBucketKeepsNoCallerWaitingAndAnEmptiedOneIsRefusedWithinTwoSeconds() throws IOException {
        MemoryStore real = new MemoryStore(false) {
            @Override
            public Optional<byte[]> read(String path) {
                looks++;
                return super.read(path);
            }
        };
        Store guarded = joined(real);
        guarded.put("a", bytes("x"));

        for (int tenth = 0; tenth < 50; tenth++) {
            nanos += 100_000_000;
            looks = 0;
            guarded.put("a", bytes("x"));
            assertThat(looks).isZero();
            background.forEach(Runnable::run);
            background.clear();
        }
        real.objects.clear();
        nanos += 2_000_000_000;

        assertThatThrownBy(() -> guarded.put("a", bytes("x"))).isInstanceOf(LakeGoneException.class);
        assertThat(real.objects).isEmpty();
    }
}
