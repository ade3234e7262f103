package io.weir.lake.history;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogReader;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.task.Pause;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows a topic's uncommitted log from outside the job, and finds only what a recovery would keep. It writes nothing. For one
 * thread.
 *
 * <p>In a bucket, that is each entry that follows the one before. A folder shows bytes before they are durable, and those that a
 * replaced owner appends too late. So this does what the owner does before it acknowledges: it syncs the file, and then looks for
 * the closing marker.
 */
public final class LogTail {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final long PAUSE_MILLIS = 100;

    private final Lake lake;
    private final String topic;
    private Decision decision = Decision.none(0);
    private @Nullable LogReader reader;

    /** Whether a new owner has begun to close the last log of the decision, and so only its claim can tell where that ends. */
    private boolean closing;

    public LogTail(Lake lake, String topic) {
        this.lake = lake;
        this.topic = topic;
    }

    /** The commit that has whatever the slices so far have passed over. */
    public long commit() {
        return decision.commit();
    }

    /** What has come since the last call, or at most so many slices of it. After a failover, some may come again. */
    public List<LogSlice> poll(int limit) throws IOException {
        refresh();
        return closing ? List.of() : read(limit, false);
    }

    /** With {@link #commit}, all that was acknowledged before this call. */
    public List<LogSlice> toEnd() throws IOException {
        List<LogSlice> slices = new ArrayList<>();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        refresh();
        while (true) {
            // With no claim for so long, nobody is recovering, and the next to do so keeps all that is there.
            boolean abandoned = System.nanoTime() - deadline > 0 && closing;
            if (!closing || abandoned) {
                slices.addAll(read(Integer.MAX_VALUE, abandoned));
            }
            boolean whole = !closing || abandoned;
            if (!refresh() && whole) {
                return slices;
            }
            Pause.millis(closing ? PAUSE_MILLIS : 0);
        }
    }

    /** Returns whether there is another log by now, or this one may have been trimmed before it was read. */
    private boolean refresh() throws IOException {
        Decision before = decision;
        decision = lake.decisions(topic).lastFinished().orElse(before);
        boolean otherLog = decision.epoch() != before.epoch();
        closing &= !otherLog;
        if (otherLog || (reader != null && reader.next() < decision.mark().entries())) {
            reader = null;
            return true;
        }
        return false;
    }

    private List<LogSlice> read(int limit, boolean despiteClosing) throws IOException {
        List<LogSlice> slices = new ArrayList<>();
        for (boolean repeated = false; !decision.logs().isEmpty(); ) {
            long number = decision.number();
            try {
                readInto(slices, limit, despiteClosing);
                break;
            } catch (IOException e) {
                reader = null;
                refresh();
                // A commit is known before it trims, so even under the same one a listing can have gone stale once.
                if (decision.number() == number && repeated) {
                    throw e;
                }
                repeated = decision.number() == number;
            }
        }
        return slices;
    }

    private void readInto(List<LogSlice> slices, int limit, boolean despiteClosing) throws IOException {
        Log log = lake.log(topic);
        LogReader from =
                reader == null ? log.reader(decision.logs(), decision.mark().entries()) : reader;
        reader = from;
        from.lookAgain();
        while (slices.size() < limit) {
            try (MemoryPool.Charge large = log.charge()) {
                List<LogEntry> entries = from.readFound(large);
                if (entries.isEmpty()) {
                    return;
                }
                if (!from.secure() && !despiteClosing) {
                    closing = true;
                    reader = null;
                    return;
                }
                slices.add(LogSlice.of(entries));
            }
        }
    }
}
