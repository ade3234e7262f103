package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.decision.Completion;
import io.weir.lake.decision.Decision;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.FencedException;
import io.weir.lake.message.Micros;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Works out how far one owner's topic is complete. With messages uncommitted, that is as far as the last commit. With none, it
 * is up to the owner's clock, once no later owner can go back before that.
 */
final class CompletionTracker {
    /** The answer may lag by this, so that the topics of one report share a write. */
    private static final long SLACK_MICROS = 1_000_000;

    private final Lake lake;
    private final String topic;
    private final long epoch;
    private final Sequencer sequencer;
    private final AtomicLong reached;

    CompletionTracker(Lake lake, String topic, Recovery recovery, Sequencer sequencer) {
        this.lake = lake;
        this.topic = topic;
        this.epoch = recovery.claim().epoch();
        this.sequencer = sequencer;
        this.reached = new AtomicLong(recovery.completeUntilMicros());
    }

    Completion look(long wantedMicros) throws IOException {
        long known = reached.get();
        long now;
        long messages;
        synchronized (sequencer) {
            sequencer.tick();
            now = sequencer.timeMicros();
            messages = sequencer.messages();
        }
        Decision last = lastFinished();
        long until = Math.max(known, last.mark().timeMicros());
        if (messages <= last.mark().messages() && until < now) {
            long wanted = Math.max(now - SLACK_MICROS, wantedMicros <= now ? wantedMicros : 0);
            until = Math.max(until, Math.min(now, lake.clockFloor().raise(wanted, now)));
            // A later owner reads the floor after its claim, so either it finds this floor, or this finds its claim.
            last = lastFinished();
        }
        reached.accumulateAndGet(until, Math::max);
        return new Completion(last.commit(), Micros.toInstant(until));
    }

    private Decision lastFinished() throws IOException {
        Decision last = lake.decisions(topic).lastFinished().orElseThrow();
        if (last.epoch() != epoch) {
            throw new FencedException(Layout.privateTopic(topic));
        }
        return last;
    }
}
