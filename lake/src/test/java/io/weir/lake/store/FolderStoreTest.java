package io.weir.lake.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderStoreTest extends StoreContract {
    @TempDir
    Path folder;

    @Override
    protected Store open() {
        return new FolderStore(folder.resolve("lake"));
    }

    @Test
    void readingWritesNothing() throws IOException {
        store.list("topics");
        store.read("topics/a");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aPathCannotLeaveTheLake() {
        assertThatThrownBy(() -> store.put("a/../../b", bytes("x"))).hasMessageContaining("leaves the lake");
    }

    @Test
    void appendsGoToTheEnd() throws IOException {
        store.create("log", bytes("a"));
        try (Store.Appender appender = store.appender("log")) {
            appender.append(bytes("b"));
            appender.append(bytes("c"));
        }
        assertThat(store.read("log")).hasValue(bytes("abc"));
    }

    @Test
    void aLakeThatHasGoneIsNotMadeAgain(@TempDir Path parent) throws IOException {
        Store lake = new FolderStore(parent.resolve("a/lake"));
        lake.put("x/y", new byte[1]);
        Files.move(parent.resolve("a/lake"), parent.resolve("away"));

        assertThatThrownBy(() -> lake.put("x/z", new byte[1])).hasMessageContaining("has vanished");
        assertThat(parent.resolve("a/lake")).doesNotExist();
    }
}
