package io.weir.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalBatchExchangeTest {
    private final LocalBatchExchange exchange = new LocalBatchExchange(50_000);

    private static Batch batch(int length) {
        byte[] bytes = new byte[length + 9];
        new Random(1).nextBytes(bytes);
        return new Batch(3, 7, 2, bytes, 5, length);
    }

    @Test
    void takesNoMoreThanItsLimitUntilABatchIsCollected() throws IOException {
        Batch first = batch(30_000);
        long handle = exchange.put("run", first).orElseThrow();
        assertThat(exchange.put("run", batch(30_000))).isEmpty();
        assertThat(exchange.take(handle)).isSameAs(first);
        assertThat(exchange.put("run", batch(30_000))).isPresent();
    }

    @Test
    void anArrayCountsWholeAndOnceUntilItsLastBatchIsCollected() throws IOException {
        Batch slice = new Batch(0, 0, 1, new byte[45_000], 0, 10_000);
        long first = exchange.put("run", slice).orElseThrow();
        long second = exchange.put("run", slice).orElseThrow();
        exchange.take(first);
        assertThat(exchange.put("run", batch(10_000))).isEmpty();
        exchange.take(second);
        assertThat(exchange.put("run", batch(10_000))).isPresent();
    }

    @Test
    void aNewAttemptFreesWhatTheLastLeftAndNothingElse() throws IOException {
        exchange.begin("run", 0);
        long stale = exchange.put("run", batch(30_000)).orElseThrow();
        long other = exchange.put("other", batch(10_000)).orElseThrow();
        exchange.begin("run", 1);
        long fresh = exchange.put("run", batch(35_000)).orElseThrow();
        exchange.begin("run", 1);

        assertThatThrownBy(() -> exchange.take(stale)).hasMessageContaining("restart");
        assertThat(exchange.take(other).length()).isEqualTo(10_000);
        assertThat(exchange.take(fresh).length()).isEqualTo(35_000);
    }

    @ParameterizedTest
    @CsvSource({"run, 20000, false", "run, 100, true", ", 20000, true"})
    void onlyALargeBatchOfAnEmbeddedRunTravelsAsATicket(String run, int length, boolean whole) throws IOException {
        TopicBatchSerializer serializer = new TopicBatchSerializer(run);
        Batch sent = batch(length);
        DataOutputSerializer out = new DataOutputSerializer(64);
        serializer.serialize(new TopicBatch("t", 1, 2, LogMark.START, new byte[0], sent), out);
        assertThat(out.length() > length).isEqualTo(whole);

        Batch got = serializer
                .deserialize(new DataInputDeserializer(out.getCopyOfBuffer()))
                .batch();
        assertThat(got)
                .extracting(Batch::partition, Batch::firstOffset, Batch::count)
                .containsExactly(3, 7L, 2);
        assertThat(Arrays.copyOfRange(got.bytes(), got.start(), got.start() + got.length()))
                .isEqualTo(Arrays.copyOfRange(sent.bytes(), 5, 5 + length));
    }
}
