package io.weir.lake.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.store.ByteParts;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogTest {
    private static final EpochLog FIRST = new EpochLog(1, 0);
    private static final List<EpochLog> FIRST_EPOCH = List.of(FIRST);

    @TempDir
    Path folder;

    private Store store;
    private Log log;

    @BeforeEach
    void open() {
        store = new FolderStore(folder);
        log = new Lake(store).log("t");
    }

    private static ByteParts entry(long number, int payloadBytes) {
        Batch batch = new BatchBuilder(0, 0)
                .add(null, Map.of(), new byte[payloadBytes])
                .build(number, 0);
        return EntryFormat.encode(number, 0, new byte[0], List.of(batch), number + 1, 0)
                .bytes();
    }

    private void write(int entries, int payloadBytes) throws IOException {
        try (LogAppender appender = log.appender(FIRST)) {
            for (int number = 0; number < entries; number++) {
                appender.write(number, entry(number, payloadBytes));
            }
        }
    }

    private List<Long> close(long from) throws IOException {
        List<Long> numbers = new ArrayList<>();
        log.close(FIRST_EPOCH, from, entry -> numbers.add(entry.number()));
        return numbers;
    }

    @ParameterizedTest
    @ValueSource(ints = {900_000, 5_000_000, 13_000_000})
    void entriesAreReadFromAnyPointAcrossChunksAndTrims(int payloadBytes) throws IOException {
        int entries = Math.max(5, 36_000_000 / payloadBytes);
        write(entries, payloadBytes);
        int chunks = log.chunks(FIRST).list(0).size();
        long from = entries - 3;
        log.trim(FIRST, from);

        assertThat(log.chunks(FIRST).list(0).size()).isLessThan(chunks);
        LogReader reader = log.reader(FIRST_EPOCH, from);
        List<Long> numbers = new ArrayList<>();
        while (reader.next() < entries) {
            try (MemoryPool.Charge large = log.charge()) {
                reader.read(entries, large)
                        .forEach(entry -> numbers.add(entry.batches().get(0).firstOffset()));
            }
        }
        assertThat(numbers).containsExactly(from, from + 1, from + 2).isEqualTo(close(from));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20, 60, 97})
    void halfAnEntryAtTheEndIsLeftOut(int bytes) throws IOException {
        write(2, 10);
        try (Store.Appender appender = store.appender(log.chunks(FIRST).path(0))) {
            appender.append(Arrays.copyOf(entry(2, 10).joined(), bytes));
        }
        assertThat(close(0)).containsExactly(0L, 1L);
    }

    @Test
    void damageBeforeTheEndIsNeverTakenForTheEnd() throws IOException {
        write(3, 10);
        Path chunk = folder.resolve(log.chunks(FIRST).path(0));
        byte[] intact = Files.readAllBytes(chunk);
        for (int at = intact.length / 3; at < 2 * intact.length / 3; at++) {
            byte[] damaged = intact.clone();
            damaged[at] ^= 0x10;
            Files.write(chunk, damaged);
            assertThatThrownBy(() -> close(0))
                    .isInstanceOf(CorruptLakeException.class)
                    .hasMessageContaining("entry 1");
        }
    }

    @Test
    void aClosedLogTakesNothingMoreEvenIfItWasEmpty() throws IOException {
        assertThat(close(0)).isEmpty();
        log.dropBefore(2);
        assertThatThrownBy(() -> write(1, 10)).isInstanceOf(FencedException.class);
    }

    @Test
    void aChunkThatIsDeletedUnderItsWriterIsNotWrittenOnInSilence() throws IOException {
        try (LogAppender appender = log.appender(FIRST)) {
            appender.write(0, entry(0, 10));
            store.delete(log.chunks(FIRST).path(0));

            assertThatThrownBy(() -> appender.write(1, entry(1, 10))).hasMessageContaining("was deleted");
            appender.write(1, entry(1, 10));
        }
        assertThatThrownBy(() -> close(0)).hasMessageContaining("log entry 0 is missing");
    }
}
