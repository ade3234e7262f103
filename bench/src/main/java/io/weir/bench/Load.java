package io.weir.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Puts the same load on Weir or Kafka. Its argument is the file of events, and each line of its input has the options
 * of one turn, so one warm JVM serves them all. A turn prints a line when its lead-in is over, one when all is sent, and
 * then its figures as JSON.
 *
 * <p>With a rate, the loop is open: each event has a time at which it is due, and latency counts from then. So a server
 * that stalls is charged for all the events that the stall held back.
 */
@Command(name = "load")
@SuppressWarnings("NullAway.Init")
public final class Load implements Callable<Integer> {
    private static final int EVENTS_IN_MEMORY = 500_000;

    @Option(names = "--server", required = true)
    private String server;

    @Option(names = "--kafka", description = "The server is Kafka.")
    private boolean kafka;

    @Option(names = "--producer", description = "A setting of Kafka's producer.")
    private Map<String, String> producerSettings = new HashMap<>();

    @Option(names = "--partitions", description = "Of the topics that it creates in Kafka.")
    private int partitions = 1;

    @Option(names = "--topics", split = ",")
    private List<String> topics = List.of("clicks");

    @Option(names = "--messages", required = true)
    private long messages;

    @Option(names = "--lead-in", description = "Messages before those that count.")
    private long leadIn;

    @Option(names = "--rate", description = "Messages a second. By default, as many as the server takes.")
    private long rate;

    @Option(names = "--burst", description = "So many messages are due together, for one topic.")
    private int burst = 1;

    @Option(names = "--subscribe")
    private boolean subscribe;

    @Option(names = "--no-commit", description = "Ends with the last ack.")
    private boolean noCommit;

    @Option(names = "--schema", description = "An .avsc or .proto file, by which the events are written.")
    private @Nullable Path schemaFile;

    private final Events events;
    private List<byte[]> framed = List.of();
    private final Timings acks = new Timings();
    private final Timings deliveries = new Timings();
    private volatile long startNanos;

    private Load(Events events) {
        this.events = events;
    }

    public static void main(String[] arguments) throws IOException {
        Events events = new Events(Path.of(arguments[0]), EVENTS_IN_MEMORY);
        int exitCode = 0;
        for (Scanner turns = new Scanner(System.in, UTF_8); exitCode == 0 && turns.hasNextLine(); ) {
            exitCode =
                    new CommandLine(new Load(events)).execute(turns.nextLine().split(" "));
        }
        System.exit(exitCode);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        framed = schemaFile == null ? List.of() : events.framedBy(schemaFile);
        // Or the client's first collections would copy the events, and their pauses would count as the server's.
        System.gc();
        Map<String, Object> figures = new TreeMap<>();
        try (Broker broker = kafka
                ? new KafkaBroker(server, topics, partitions, producerSettings, acks::add)
                : new WeirBroker(server, topics, acks::add)) {
            if (subscribe) {
                broker.subscribe(payload -> deliveries.add(Events.sequenceOf(payload)));
            }
            startNanos = System.nanoTime();
            send(broker, 0, leadIn);
            System.out.println("measuring");
            long measuredFrom = System.nanoTime();
            send(broker, leadIn, leadIn + messages);
            System.out.println("sent");
            broker.flush();
            acks.awaitAll("acknowledged");
            if (!noCommit) {
                broker.awaitCommit();
            }
            figures.put("per_second", messages * 1e9 / (double) (System.nanoTime() - measuredFrom));
            acks.report("ack", figures);
            if (subscribe) {
                deliveries.awaitAll("delivered");
                deliveries.report("delivery", figures);
            }
        }
        System.out.println(new ObjectMapper().writeValueAsString(figures));
        return 0;
    }

    private void send(Broker broker, long from, long to) throws IOException {
        for (long sequence = from; sequence < to; sequence++) {
            while (rate > 0 && System.nanoTime() - due(sequence) < 0) {
                LockSupport.parkNanos(due(sequence) - System.nanoTime());
            }
            byte[] payload = !framed.isEmpty()
                    ? framed.get((int) (sequence % framed.size()))
                    : subscribe ? events.numbered(sequence) : events.payload(sequence);
            broker.send((int) (sequence / burst % topics.size()), events.key(sequence), payload, sequence);
        }
    }

    private long due(long sequence) {
        return startNanos + (sequence - sequence % burst) * TimeUnit.SECONDS.toNanos(1) / rate;
    }

    /** How many events have come so far, and how late. */
    private final class Timings {
        private static final int TIMEOUT_MILLIS = 30_000;

        private final Histogram micros = new SynchronizedHistogram(TimeUnit.HOURS.toMicros(1), 3);
        private final AtomicLong count = new AtomicLong();

        void add(long sequence) {
            if (rate > 0 && sequence >= leadIn) {
                micros.recordValue(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - due(sequence)));
            }
            count.incrementAndGet();
        }

        void awaitAll(String what) throws IOException, InterruptedException {
            long sent = leadIn + messages;
            for (int waited = 0; count.get() < sent && waited < TIMEOUT_MILLIS; waited++) {
                Thread.sleep(1);
            }
            if (count.get() != sent) {
                throw new IOException(sent + " messages were sent, and " + count + " " + what);
            }
        }

        void report(String name, Map<String, Object> figures) {
            if (rate == 0) {
                return;
            }
            figures.put(name + "_p50", micros.getValueAtPercentile(50) / 1e3);
            figures.put(name + "_p99", micros.getValueAtPercentile(99) / 1e3);
            figures.put(name + "_max", micros.getMaxValue() / 1e3);
        }
    }
}
