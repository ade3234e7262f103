package io.weir.cli;

import com.google.protobuf.ByteString;
import io.weir.api.From;
import io.weir.api.Subscriber;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscribeOpened;
import io.weir.lake.group.GroupState;
import io.weir.lake.layout.TopicName;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "subscribe", description = "Print a topic's messages, one per line, and acknowledge them.")
@SuppressWarnings("NullAway.Init")
final class SubscribeCommand implements Callable<Integer> {
    private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(5);

    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    @Option(
            names = "--group",
            paramLabel = "GROUP",
            description = "Share the topic with this group's members, and keep its position.")
    private @Nullable String group;

    @Option(
            names = "--from",
            paramLabel = StartConverter.LABEL,
            converter = StartConverter.class,
            description =
                    "Where to start, unless the group is known. Partitions with no offset start at their end. Default: latest.")
    private @Nullable Start from;

    @Option(
            names = "--window",
            paramLabel = "N",
            description = "The most messages to hold unacknowledged. Default: 10000.")
    private int window = 10_000;

    @Option(names = "--max", paramLabel = "N", description = "End after this many messages.")
    private long max = Long.MAX_VALUE;

    @Option(names = "--key", paramLabel = "KEY", description = "Print only the messages that have this key.")
    private @Nullable String key;

    @Option(names = "--envelope", description = "Print each message as JSON, with its place, key, time and headers.")
    private boolean envelope;

    @Option(names = "--raw", description = "Print payloads and keys as they are stored, and not as JSON.")
    private boolean raw;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = PublishCommand.Time.class,
            description = "How long an outage is ridden out. Default: 5m.")
    private Duration timeout = Duration.ofMinutes(5);

    @Option(
            names = "--connect-timeout",
            paramLabel = "TIME",
            converter = PublishCommand.Time.class,
            description = "How long to wait for a server's first answer. Default: 5s.")
    private Duration connectTimeout = Duration.ofSeconds(5);

    @Mixin
    private ServerOption server;

    private final CountDownLatch left = new CountDownLatch(1);
    private volatile boolean signalled;

    @Override
    public Integer call() throws IOException {
        try (WeirClient client = server.connect()) {
            Subscription subscription = settings(client).open();
            Thread hook = new Thread(() -> leaveOnSignal(subscription));
            Runtime.getRuntime().addShutdownHook(hook);
            try (subscription) {
                announce(subscription.terms());
                print(
                        subscription,
                        new ReadableDeliveries(
                                new ServerSchemas(client, topic, timeout),
                                subscription.terms().getJson(),
                                raw));
            } finally {
                left.countDown();
                if (!signalled) {
                    Runtime.getRuntime().removeShutdownHook(hook);
                }
            }
        }
        return 0;
    }

    private Subscriber.Builder settings(WeirClient client) {
        try {
            if (max < 0) {
                throw new IllegalArgumentException("--max cannot be negative");
            }
            if (key != null && group != null) {
                throw new IllegalArgumentException(
                        "--key cannot go with --group, whose other messages it would use up");
            }
            Subscriber.Builder settings = client.subscriber(TopicName.check(topic))
                    // Messages that will not be printed are better left to the group's other members.
                    .window(key == null ? (int) Math.min(window, Math.max(1, max)) : window)
                    .from(from == null ? From.latest() : from)
                    .connectTimeout(connectTimeout)
                    .giveUpAfter(timeout)
                    .onOutage(reason -> weir.err().println("weir: retrying: " + reason))
                    .onLoss(lost -> weir.err()
                            .println("weir: retention removed offsets " + lost.getFirstOffset() + " to "
                                    + lost.getLastOffset() + " of partition " + lost.getPartition()
                                    + " before they were delivered"));
            return group == null ? settings : settings.group(GroupState.checkName(group));
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(CommandFailure.MISUSED, String.valueOf(e.getMessage()));
        }
    }

    private void announce(SubscribeOpened terms) {
        if (terms.getResumed() && from != null) {
            weir.err()
                    .println(
                            "weir: the group is known, so it resumes and --from is ignored; to move it, use weir group reset");
        } else if (weir.errIsTerminal() && terms.getPositionsList().equals(terms.getEndOffsetsList())) {
            weir.err().println("weir: waiting for new messages in " + topic);
        }
    }

    private void print(Subscription subscription, ReadableDeliveries readable) throws IOException {
        DeliveryLines lines = new DeliveryLines(weir.rawOut(), readable.areJson(), envelope);
        ByteString only = key == null ? null : ByteString.copyFromUtf8(key);
        for (long wanted = max; wanted > 0 && !signalled; ) {
            List<Delivery> batch = subscription.poll(Duration.ofDays(1));
            List<Delivery> printed = readable.of(batch).stream()
                    .filter(delivery -> only == null || (delivery.hasKey() && only.equals(delivery.getKey())))
                    .limit(wanted)
                    .toList();
            lines.write(printed);
            subscription.ack(only == null ? printed : batch);
            wanted -= printed.size();
        }
    }

    /** Ctrl-C leaves as {@code --max} does, so that what was printed does not come again. */
    private void leaveOnSignal(Subscription subscription) {
        signalled = true;
        subscription.wake();
        try {
            if (!left.await(LEAVE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                weir.err().println("weir: stopped before the last messages were acknowledged; they may come again");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
