package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.AppendResult;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.Receipt;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A publisher that pipelines its batches, and after any doubt resends those that have no ack. It numbers them, or gives each a key. */
final class Client {
    private static final int WINDOW = 4;

    private final Simulation world;
    private final boolean usesKeys;
    private String id;
    private final Deque<Sent> unacknowledged = new ArrayDeque<>();
    private long nextSequence;
    private Job server;
    private TopicOwner owner;
    private boolean busy;

    Client(Simulation world, String id, boolean usesKeys) {
        this.usesKeys = usesKeys;
        this.world = world;
        this.id = id;
    }

    boolean isDone() {
        return unacknowledged.isEmpty();
    }

    void step(boolean mayPublish) {
        // Looking up a key reads the store, where the others run.
        if (!busy) {
            busy = true;
            publish(mayPublish);
            busy = false;
        }
    }

    private void publish(boolean mayPublish) {
        readAcks();
        if (server == null || server.dead || !server.owner.equals(owner) || world.fault(150)) {
            server = world.anyOwner();
            owner = server == null ? null : server.owner;
            unacknowledged.forEach(sent -> sent.answer = null);
        }
        if (mayPublish && unacknowledged.size() < WINDOW) {
            unacknowledged.add(newBatch());
        }
        for (Sent sent : List.copyOf(unacknowledged)) {
            if (sent.answer == null && server != null && !server.paused) {
                send(sent);
            }
        }
    }

    private Sent newBatch() {
        Sent sent = new Sent(nextSequence);
        for (int count = 1 + world.random.nextInt(4); count > 0; count--) {
            String message = "k" + world.random.nextInt(5) + " " + id + (usesKeys ? sent.firstSequence : "") + " "
                    + nextSequence++;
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
            String producer = usesKeys ? Receipt.REQUEST + id + sent.firstSequence : id;
            sent.answer = owner.append(
                    world.fault(500) ? failingHalfway(batches) : batches,
                    new Receipt(
                            producer,
                            usesKeys ? 0 : sent.firstSequence,
                            batches.size(),
                            sent.messages.hashCode(),
                            new BitSet(),
                            0));
        } catch (RefusedException e) {
            // An old owner has not seen what was stored since, and so finds a gap. The current one never may, unless
            // receipts are lost.
            if (e.reason() == RefusedException.Reason.CONFLICT && world.wasNeverReplaced(owner)) {
                world.promises.mayHaveLostReceipts(e.getMessage());
                unacknowledged.clear();
                id += "'";
            }
            server = null;
        } catch (FaultyStore.Crash | OutOfMemoryError e) {
            server = null;
        }
    }

    private List<BatchBuilder> failingHalfway(List<BatchBuilder> batches) {
        return new AbstractList<>() {
            @Override
            public BatchBuilder get(int index) {
                if (index == batches.size() / 2) {
                    world.count("out of memory in an append");
                    throw new OutOfMemoryError("Java heap space");
                }
                return batches.get(index);
            }

            @Override
            public int size() {
                return batches.size();
            }
        };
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
                world.acknowledged(sent.messages.get(index), offsets == null ? null : offsets[index]);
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
