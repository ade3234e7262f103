package io.weir.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.weir.api.Publisher;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.v1.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Publishers that between them send more than a task manager's heap, as fast as they are let. */
final class Flood implements AutoCloseable {
    static final int MEBIBYTES = 640;

    private static final int PUBLISHERS = 40;
    private static final int MESSAGE_BYTES = 256 << 10;

    private final WeirClient client;
    private final List<Publisher> publishers = new ArrayList<>();
    private final AtomicLong acknowledged = new AtomicLong();
    private final CountDownLatch toldToRetry = new CountDownLatch(1);

    /** It owns the client. */
    Flood(WeirClient client, String topic) throws WeirException {
        this.client = client;
        for (int count = 0; count < PUBLISHERS; count++) {
            publishers.add(client.publisher(topic)
                    .connectTimeout(Duration.ofMinutes(2))
                    .bufferBytes((long) MEBIBYTES << 20)
                    .onOutage(reason -> {
                        if (reason.contains("faster than the lake can store them")) {
                            toldToRetry.countDown();
                        }
                    })
                    .open());
        }
    }

    /** Returns when a publisher has been told to slow down. */
    void publishUntilHeldBack() throws Exception {
        String text = "\"" + "x".repeat(MESSAGE_BYTES - 2) + "\"";
        Message message =
                Message.newBuilder().setPayload(ByteString.copyFromUtf8(text)).build();
        long messages = ((long) MEBIBYTES << 20) / MESSAGE_BYTES;
        for (int count = 0; count < messages; count++) {
            publishers.get(count % PUBLISHERS).publish(message).thenRun(acknowledged::incrementAndGet);
        }
        assertThat(toldToRetry.await(2, TimeUnit.MINUTES))
                .as("a publisher is told to retry")
                .isTrue();
        assertThat(acknowledged.get()).isLessThan(messages / 2);
    }

    /** Abandons what is not yet stored. */
    @Override
    public void close() {
        client.close();
    }
}
