package io.weir.lake.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the lake relies on, for every kind of store. */
abstract class StoreContract {
    protected Store store;

    /** An empty store. */
    protected abstract Store open() throws Exception;

    @BeforeEach
    void openStore() throws Exception {
        store = open();
    }

    @AfterEach
    void closeStore() throws IOException {
        store.close();
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    @Test
    void whatIsMissingIsNotAnError() throws IOException {
        assertThat(store.read("a/b")).isEmpty();
        assertThat(store.size("a/b")).isEmpty();
        assertThat(store.list("a")).isEmpty();
        assertThat(store.folders("a")).isEmpty();
        store.delete("a/b");
        store.deleteAll(List.of("a/b", "a/c"));
        assertThatThrownBy(() -> store.read("a/b", 0, 1)).isInstanceOf(NoSuchFileException.class);
        assertThatThrownBy(() -> store.readAll(List.of("a/b"))).isInstanceOf(NoSuchFileException.class);
    }

    @Test
    void createNeverReplacesAndKnowsItsOwnBytes() throws IOException {
        store.prepareForJob();
        assertThat(store.create("a/b", bytes("first"))).isTrue();
        assertThat(store.create("a/b", bytes("other"))).isFalse();
        assertThat(store.create("a/b", bytes("first"))).isTrue();
        assertThat(store.read("a/b")).hasValue(bytes("first"));
    }

    @Test
    void anEmptyObjectFences() throws IOException {
        assertThat(store.create("log/stopper", new byte[0])).isTrue();
        assertThat(store.create("log/stopper", bytes("entry"))).isFalse();
        assertThat(store.list("log")).containsExactly(new Store.Entry("log/stopper", 0));
    }

    protected int races() {
        return 20;
    }

    @Test
    void ofManyWhoCreateAtOnceOneWins() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            for (int round = 0; round < races(); round++) {
                String path = "race/" + round;
                List<Callable<Boolean>> racers = IntStream.range(0, 8)
                        .<Callable<Boolean>>mapToObj(racer -> () -> store.create(path, bytes("racer " + racer)))
                        .toList();
                List<Boolean> won = new ArrayList<>();
                for (Future<Boolean> result : threads.invokeAll(racers)) {
                    won.add(result.get());
                }
                assertThat(won).containsOnlyOnce(true);
                assertThat(store.read(path)).hasValue(bytes("racer " + won.indexOf(true)));
            }
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void putReplacesAndRangesAreExact() throws IOException {
        store.put("a", bytes("old"));
        store.put("a", bytes("0123456789"));
        assertThat(store.size("a")).hasValue(10);
        assertThat(store.read("a", 3, 4)).isEqualTo(bytes("3456"));
        assertThatThrownBy(() -> store.read("a", 8, 4)).isInstanceOf(IOException.class);
    }

    @Test
    void listingsAreSortedWholeAndStayInTheirFolder() throws IOException {
        List<String> paths = IntStream.range(0, 1100)
                .mapToObj(n -> "many/" + n % 3 + "/" + n)
                .sorted()
                .toList();
        for (String path : paths) {
            store.put(path, bytes(path));
        }
        store.put("many-more/x", bytes("x"));
        store.put("many/file", bytes("x"));
        assertThat(store.folders("many")).containsExactly("0", "1", "2");
        store.delete("many/file");
        assertThat(store.list("many")).extracting(Store.Entry::path).isEqualTo(paths);
        assertThat(store.readAll(paths.subList(0, 50)))
                .map(text -> new String(text, UTF_8))
                .isEqualTo(paths.subList(0, 50));
        store.deleteAll(paths);
        assertThat(store.list("many")).isEmpty();
    }

    @Test
    void aMoveCanBeRepeatedAndKeepsAwkwardNames() throws IOException {
        String target = "t/c=x%2Fy/d=c++ Zürich/0.parquet";
        store.put("staged", bytes("rows"));
        store.move("staged", target);
        store.move("staged", target);
        assertThat(store.exists("staged")).isFalse();
        assertThat(store.list("t")).containsExactly(new Store.Entry(target, 4));
        assertThatThrownBy(() -> store.move("never", "there")).isInstanceOf(IOException.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1000, 40 << 20})
    void anUploadIsWholeOrAbsent(int size) throws IOException {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        for (String path : List.of("up/finished", "up/abandoned")) {
            try (Store.Upload upload = store.upload(path)) {
                for (int at = 0; at < size; at += 1 << 20) {
                    upload.write(content, at, Math.min(1 << 20, size - at));
                }
                if (path.endsWith("finished")) {
                    Futures.await(upload.finish());
                }
            }
        }
        assertThat(store.list("up")).containsExactly(new Store.Entry("up/finished", size));
        assertThat(Arrays.equals(store.read("up/finished").orElseThrow(), content))
                .isTrue();
    }
}
