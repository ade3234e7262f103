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

class CloakroomTest {
    private final Cloakroom room = new Cloakroom(50_000);

    private static Batch batch(int length) {
        byte[] bytes = new byte[length + 9];
        new Random(1).nextBytes(bytes);
        return new Batch(3, 7, 2, bytes, 5, length);
    }

    @Test
    void takesNoMoreThanItsLimitUntilABatchIsCollected() throws IOException {
        Batch first = batch(30_000);
        long ticket = room.leave("run", first).orElseThrow();
        assertThat(room.leave("run", batch(30_000))).isEmpty();
        assertThat(room.collect(ticket)).isSameAs(first);
        assertThat(room.leave("run", batch(30_000))).isPresent();
    }

    @Test
    void anArrayCountsWholeAndOnceUntilItsLastBatchIsCollected() throws IOException {
        Batch slice = new Batch(0, 0, 1, new byte[45_000], 0, 10_000);
        long first = room.leave("run", slice).orElseThrow();
        long second = room.leave("run", slice).orElseThrow();
        room.collect(first);
        assertThat(room.leave("run", batch(10_000))).isEmpty();
        room.collect(second);
        assertThat(room.leave("run", batch(10_000))).isPresent();
    }

    @Test
    void aNewAttemptFreesWhatTheLastLeftAndNothingElse() throws IOException {
        room.begin("run", 0);
        long stale = room.leave("run", batch(30_000)).orElseThrow();
        long other = room.leave("other", batch(10_000)).orElseThrow();
        room.begin("run", 1);
        long fresh = room.leave("run", batch(35_000)).orElseThrow();
        room.begin("run", 1);

        assertThatThrownBy(() -> room.collect(stale)).hasMessageContaining("restart");
        assertThat(room.collect(other).length()).isEqualTo(10_000);
        assertThat(room.collect(fresh).length()).isEqualTo(35_000);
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
