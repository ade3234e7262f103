package io.weir.sources.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.message.Headers;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.message.MessageSlices;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class FingerprintTest {
    /** Receipts store it, so a change would turn a resend across an upgrade into a conflict. */
    @Test
    void isWhatTheStoredFormatSays() {
        Fingerprint fingerprint = new Fingerprint();
        fingerprint.add(
                new MessageSlices().set("k".getBytes(UTF_8), Headers.encode(Map.of("h", "v")), "{}".getBytes(UTF_8)));
        fingerprint.add(new MessageSlices().set(null, new byte[0], "1".getBytes(UTF_8)));

        assertThat(fingerprint.value()).isEqualTo(0x246ea55ba0243495L);
    }

    @Test
    void isTheCrcsOfAllTheBytesWhateverTheSizes() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            Fingerprint fingerprint = new Fingerprint();
            CRC32 high = new CRC32();
            CRC32C low = new CRC32C();
            for (int count = random.nextInt(40); count > 0; count--) {
                byte[] payload = new byte[random.nextInt(5) > 0 ? random.nextInt(2000) : 16_360 + random.nextInt(30)];
                random.nextBytes(payload);
                fingerprint.add(new MessageSlices().set(null, new byte[0], payload));
                byte[] stated = LittleEndian.wrap(new byte[12 + payload.length])
                        .putInt(-1)
                        .putInt(0)
                        .putInt(payload.length)
                        .put(payload)
                        .array();
                high.update(stated);
                low.update(stated);
            }
            assertThat(fingerprint.value()).isEqualTo(high.getValue() << 32 | low.getValue());
        }
    }
}
