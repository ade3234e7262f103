package io.weir.api;

import io.grpc.Channel;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.weir.api.v1.BackfillRequest;
import io.weir.api.v1.BackfillResponse;
import io.weir.api.v1.CompactRequest;
import io.weir.api.v1.CompactResponse;
import io.weir.api.v1.DropRequest;
import io.weir.api.v1.EraseReport;
import io.weir.api.v1.EraseRequest;
import io.weir.api.v1.EraseResponse;
import io.weir.api.v1.UpkeepServiceGrpc;
import io.weir.api.v1.ViewVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Backfills, compactions, erasures and drops, which need the admin right. Each rides out a restart of up to five minutes. */
public final class Upkeep {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private final WeirClient client;
    private final OutageListener outages;

    public Upkeep(WeirClient client, OutageListener outages) {
        this.client = client;
        this.outages = outages;
    }

    /** Builds a view for every kept segment that lacks it. The counts run on across restarts; the last are returned. */
    public BackfillResponse backfill(String topic, String view, Consumer<BackfillResponse> listener)
            throws WeirException {
        BackfillRequest request =
                BackfillRequest.newBuilder().setTopic(topic).setView(view).build();
        AtomicLong total = new AtomicLong();
        AtomicLong committed = new AtomicLong(-1);
        return retried(retries -> {
            BackfillResponse latest = BackfillResponse.getDefaultInstance();
            for (Iterator<BackfillResponse> stream = stub().backfill(request); stream.hasNext(); ) {
                BackfillResponse own = stream.next();
                long earlier = total.accumulateAndGet(own.getTotal(), Math::max) - own.getTotal();
                latest = own.toBuilder()
                        .setTotal(total.get())
                        .setRead(earlier + own.getRead())
                        .setCommitted(earlier + own.getCommitted())
                        .build();
                // Only a commit counts as success, or a backfill that always fails before one would never give up.
                if (committed.getAndSet(latest.getCommitted()) < latest.getCommitted()) {
                    retries.succeeded();
                }
                listener.accept(latest);
            }
            return latest;
        });
    }

    /** Merges all the small files that it can, and returns once that is committed. */
    public CompactResponse compact(String topic) throws WeirException {
        return retried(retries ->
                stub().compact(CompactRequest.newBuilder().setTopic(topic).build()));
    }

    /**
     * Counts the messages that match. If the request is confirmed, it returns once no file of the lake holds them. The report is that of
     * the first search, since one that follows a restart finds only what is left.
     */
    public EraseReport erase(EraseRequest request, Consumer<EraseResponse> listener) throws WeirException {
        List<EraseReport> reports = new ArrayList<>();
        return retried(retries -> {
            stub().erase(request).forEachRemaining(response -> {
                retries.connected();
                if (response.hasReport()) {
                    reports.add(response.getReport());
                }
                listener.accept(response);
            });
            return reports.get(0);
        });
    }

    /** Retires all of a topic's files and drops its groups. Returns the number of files. */
    public long dropTopic(String topic) throws WeirException {
        return drop(DropRequest.newBuilder().setTopic(topic).setEverything(true));
    }

    /** As {@link #dropTopic}, and the topic is then gone. A later one of its name starts at offset 0. */
    public long removeTopic(String topic) throws WeirException {
        return drop(DropRequest.newBuilder().setTopic(topic).setRemove(true));
    }

    /** Removes a version that is no longer declared, with its rejects. Returns the number of files. */
    public long dropView(String topic, String view, int version) throws WeirException {
        return drop(DropRequest.newBuilder()
                .setTopic(topic)
                .setView(ViewVersion.newBuilder().setName(view).setVersion(version)));
    }

    /** Forgets a group that has no members. */
    public void dropGroup(String topic, String group) throws WeirException {
        drop(DropRequest.newBuilder().setTopic(topic).setGroup(group));
    }

    /** Makes any call that is safe to repeat, in the same way. */
    public <T> T call(Function<Channel, T> call) throws WeirException {
        return retried(retries -> call.apply(client.channel()));
    }

    private long drop(DropRequest.Builder request) throws WeirException {
        return retried(retries -> stub().drop(request.build()).getFiles());
    }

    private UpkeepServiceGrpc.UpkeepServiceBlockingStub stub() {
        return UpkeepServiceGrpc.newBlockingStub(client.channel());
    }

    private <T> T retried(Function<Retries, T> call) throws WeirException {
        Retries retries = new Retries(client, CONNECT_TIMEOUT, Retries.DEFAULT_GIVE_UP_AFTER, outages);
        while (true) {
            long started = System.nanoTime();
            try {
                return call.apply(retries);
            } catch (StatusRuntimeException e) {
                // A call that the server held for long was no part of an outage.
                if (System.nanoTime() - started > WeirClient.LONGEST_FAILING_CALL.toNanos()) {
                    retries.connected();
                    retries.restartClock();
                }
                retries.failed(e.getStatus(), Objects.requireNonNullElseGet(e.getTrailers(), Metadata::new));
                retries.sleep();
                client.reconnectNow();
            }
        }
    }
}
