package io.weir.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.api.From;
import io.weir.api.Publisher;
import io.weir.api.Subscriber;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.v1.Delivery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

/** Measures delivery against a running Weir that has bench/subscribers.yaml and an empty lake. */
public final class Subscribers {
    private static final int HANDLER_MILLIS = 10;
    private static final int SECONDS = 10;
    private static final int BULK = Integer.getInteger("messages", 2_000_000);
    private static final byte[] PAYLOAD = ("{\"text\":\"" + "x".repeat(189) + "\"}").getBytes(UTF_8);

    private final WeirClient client;

    private Subscribers(WeirClient client) {
        this.client = client;
    }

    public static void main(String[] arguments) throws Exception {
        List<String> parts = arguments.length > 0 ? List.of(arguments) : List.of("members", "stalled");
        try (WeirClient client = WeirClient.connect(System.getenv().getOrDefault("WEIR_SERVER", "127.0.0.1:16777"))) {
            Subscribers bench = new Subscribers(client);
            for (String part : parts) {
                switch (part) {
                    case "members" -> bench.members();
                    case "stalled" -> bench.stalled();

                    default -> throw new IllegalArgumentException("the parts are members and stalled");
                }
            }
        }
    }

    private void members() throws Exception {
        publish("many-keys", 20_000, 100);
        publish("one-key", 20_000, 1);
        double one = rate("many-keys", 1);
        double eight = rate("many-keys", 8);
        System.out.printf("8 members against 1: %.2f times%n", eight / one);
        rate("one-key", 8);
    }

    private double rate(String topic, int count) throws Exception {
        String group = UUID.randomUUID().toString();
        LongAdder handled = new LongAdder();
        LongAdder busyNanos = new LongAdder();
        List<Subscriber> members = new ArrayList<>();
        while (members.size() < count) {
            members.add(
                    client.subscriber(topic).group(group).from(From.earliest()).start(message -> {
                        long entered = System.nanoTime();
                        Thread.sleep(HANDLER_MILLIS);
                        busyNanos.add(System.nanoTime() - entered);
                        handled.increment();
                    }));
        }
        handled.reset();
        busyNanos.reset();
        long started = System.nanoTime();
        Thread.sleep(SECONDS * 1000L);
        double rate = handled.sum() / secondsSince(started);
        // A loaded machine stretches the handler's sleep, which lowers the rate but not this figure.
        double busy = busyNanos.sum() / 1e9 / secondsSince(started);
        System.out.printf("%s, %d members: %.0f/s, with %.2f handlers busy%n", topic, count, rate, busy);
        for (Subscriber member : members) {
            member.close();
        }
        return rate;
    }

    private void stalled() throws Exception {
        publishToAGroup("warm-up");
        System.out.printf("publish and deliver: %.0f/s%n", publishToAGroup("bulk"));
        try (Subscription stalled =
                client.subscriber("stalled").group("stalled").open()) {
            System.out.printf("the same beside a stalled subscriber: %.0f/s%n", publishToAGroup("stalled"));
            long started = System.nanoTime();
            for (int read = 0; read < BULK; ) {
                List<Delivery> batch = stalled.poll(Duration.ofMinutes(1));
                stalled.ack(batch);
                read += batch.size();
            }
            System.out.printf("it catches up at %.0f/s%n", BULK / secondsSince(started));
        }
    }

    private double publishToAGroup(String topic) throws Exception {
        CountDownLatch delivered = new CountDownLatch(BULK);
        Subscriber.Builder group = client.subscriber(topic).group("live").window(10_000);
        try (Subscriber live = group.start(message -> delivered.countDown())) {
            long started = System.nanoTime();
            publish(topic, BULK, 1000);
            delivered.await();
            return BULK / secondsSince(started);
        }
    }

    private void publish(String topic, int count, int keys) throws Exception {
        try (Publisher publisher = client.publisher(topic).open()) {
            for (int index = 0; index < count; index++) {
                var unused = publisher.publish("key-" + index % keys, PAYLOAD);
            }
        }
    }

    private static double secondsSince(long started) {
        return (System.nanoTime() - started) / 1e9;
    }
}
