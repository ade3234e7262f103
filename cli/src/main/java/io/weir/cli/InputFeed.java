package io.weir.cli;

import com.google.protobuf.ByteString;
import io.weir.api.Publisher;
import io.weir.api.Verdict;
import io.weir.api.VerdictListener;
import io.weir.api.input.MessageReader;
import io.weir.api.v1.Message;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.input.BoundedInputStream;

/** Publishes the messages of one input, and reports each rejection at its line. */
final class InputFeed implements VerdictListener {
    private static final Verdict DUPLICATE = new Verdict.Duplicate();

    private static final int PROBE_BYTES = 16 << 20;

    private final String name;
    private final IOFunction<InputStream, MessageReader> readers;
    private final VerdictCounts verdicts;
    private final ProgressBar terminal;

    InputFeed(
            String name, IOFunction<InputStream, MessageReader> readers, VerdictCounts verdicts, ProgressBar terminal) {
        this.name = name;
        this.readers = readers;
        this.verdicts = verdicts;
        this.terminal = terminal;
    }

    /**
     * Whether the input may have something to store, judged by its start, which is left unread. If not, it has been read and reported.
     *
     * @param in must support {@link InputStream#mark}
     */
    boolean isWorthATopic(InputStream in) throws IOException {
        in.mark(PROBE_BYTES + 1);
        BoundedInputStream start = BoundedInputStream.builder()
                .setInputStream(in)
                .setMaxCount(PROBE_BYTES)
                .setPropagateClose(false)
                .get();
        boolean onlyProblems = false;
        try (MessageReader reader = readers.apply(start)) {
            while (reader.next()) {
                onlyProblems = reader.problem() != null;
                if (!onlyProblems) {
                    break;
                }
            }
        }
        in.reset();
        in.mark(0);
        if (!onlyProblems || start.getCount() == PROBE_BYTES) {
            return true;
        }
        try (MessageReader reader = readers.apply(in)) {
            while (reader.next()) {
                decided(reader.line(), new Verdict.Rejected("", String.valueOf(reader.problem())));
            }
        }
        return false;
    }

    /**
     * Skips what the publisher's producer has sent before.
     *
     * @param resumable whether a later run may count on the sequence numbers. Then a broken or oversized value uses one
     *     too, so that the numbers stay the same when {@code limits.message} changes. It is sent as an empty payload,
     *     which is not JSON.
     */
    void publish(InputStream in, Publisher publisher, boolean resumable) throws IOException {
        long toSkip = publisher.firstSequence();
        long skipped = 0;
        try (MessageReader reader = readers.apply(in)) {
            while (reader.next()) {
                String problem = reader.problem();
                if (problem != null) {
                    decided(reader.line(), new Verdict.Rejected("", problem));
                    if (resumable && publisher.isJson() && toSkip-- <= 0) {
                        publisher.publish(Message.getDefaultInstance(), reader.line(), (line, verdict) -> {});
                    }
                } else if (toSkip-- > 0) {
                    skipped++;
                    verdicts.add(DUPLICATE);
                } else {
                    ByteString payload = ByteString.copyFrom(reader.bytes(), reader.start(), reader.length());
                    publisher.publish(Message.newBuilder().setPayload(payload).build(), reader.line(), this);
                }
            }
        }
        if (skipped > 0) {
            terminal.println(name + ": an earlier run dealt with " + skipped + " of its messages, so they count as"
                    + " duplicate. That includes any which that run reported as rejected and this one does not");
        }
    }

    @Override
    public void decided(long line, Verdict verdict) {
        verdicts.add(verdict);
        if (verdict instanceof Verdict.Rejected rejected) {
            String field = rejected.field().isEmpty() ? "" : rejected.field() + ": ";
            terminal.println(name + ":" + line + ": " + field + rejected.reason());
        }
    }
}
