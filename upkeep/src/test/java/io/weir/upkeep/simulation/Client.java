package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.resend.Receipt;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A publisher that pipelines its batches, and after any doubt resends those that have no ack. */
final class Client {
    private static final int WINDOW = 4;

    private final Simulation world;
    private final String id;
    private final Deque<Sent> unacknowledged = new ArrayDeque<>();
    private long nextSequence;
    private Job server;

    Client(Simulation world, String id) {
        this.world = world;
        this.id = id;
    }

    boolean isDone() {
        return unacknowledged.isEmpty();
    }

    void step(boolean mayPublish) {
        readAcks();
        if (server == null || server.dead || world.fault(150)) {
            server = world.anyOwner();
            unacknowledged.forEach(sent -> sent.answer = null);
        }
        if (mayPublish && unacknowledged.size() < WINDOW) {
            unacknowledged.add(newBatch());
        }
        for (Sent sent : unacknowledged) {
            if (sent.answer == null && server != null && !server.paused) {
                send(sent);
            }
        }
    }

    private Sent newBatch() {
        Sent sent = new Sent(nextSequence);
        for (int count = 1 + world.random.nextInt(4); count > 0; count--) {
            String message = "k" + world.random.nextInt(5) + " " + id + " " + nextSequence++;
            sent.messages.add(message);
            world.promises.sent(message);
        }
        return sent;
    }

    private void send(Sent sent) {
        List<BatchBuilder> batches = new ArrayList<>();
        for (String message : sent.messages) {
            MessageSlices slices = new MessageSlices()
                    .set(message.substring(0, 2).getBytes(UTF_8), new byte[0], message.getBytes(UTF_8));
            batches.add(new BatchBuilder(slices.partitionOfKey(world.definition.partitions()), 0).add(slices));
        }
        try {
            sent.answer = server.owner.append(
                    batches,
                    new Receipt(id, sent.firstSequence, batches.size(), sent.messages.hashCode(), new BitSet(), 0));
        } catch (RefusedException e) {
            // An old owner has not seen what was stored since, and so finds a gap. The current one never may.
            Promises.check(
                    2,
                    e.reason() != RefusedException.Reason.CONFLICT
                            || server.owner.epoch() != world.lastDecision().epoch(),
                    e::getMessage);
            server = null;
        }
    }

    private void readAcks() {
        while (!isDone()
                && unacknowledged.element().answer != null
                && unacknowledged.element().answer.isDone()) {
            if (unacknowledged.element().answer.isCompletedExceptionally()) {
                server = null;
                return;
            }
            Sent sent = unacknowledged.remove();
            long[] offsets = sent.answer.join() instanceof AppendResult.Stored stored ? stored.firstOffsets() : null;
            if (offsets == null) {
                world.count("resend answered as duplicate");
            }
            for (int index = 0; index < sent.messages.size(); index++) {
                world.promises.acknowledged(sent.messages.get(index), offsets == null ? null : offsets[index]);
            }
        }
    }

    private static final class Sent {
        final long firstSequence;
        final List<String> messages = new ArrayList<>();
        CompletableFuture<AppendResult> answer;

        Sent(long firstSequence) {
            this.firstSequence = firstSequence;
        }
    }
}
