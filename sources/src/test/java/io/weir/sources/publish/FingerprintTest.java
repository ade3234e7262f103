package io.weir.sources.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import java.util.Map;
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
}
