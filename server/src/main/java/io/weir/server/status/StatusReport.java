package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.annotation.Nulls;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.metrics.BackfillState;
import io.weir.lake.metrics.IndexState;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The state of a lake and its job, as one caller may see it. docs/monitoring.md gives its JSON form. What could not be
 * found out is null, and a problem says why.
 *
 * @param door absent if this was read from the lake alone
 * @param problems those that are not of one topic
 */
public record StatusReport(
        Instant at,
        String lake,
        @Nullable Addresses door,
        double commitIntervalSeconds,
        List<Problem> problems,
        List<Topic> topics) {

    public String toJson() {
        return new String(JsonRecords.encode(this), UTF_8).strip();
    }

    public static StatusReport fromJson(String json) throws IOException {
        return JsonRecords.decode("the server's status", json.getBytes(UTF_8), StatusReport.class);
    }

    /** The front door that answered. */
    public record Addresses(
            String role, String grpc, String http, @Nullable String kafka) {}

    /** Something that an operator should look at. */
    public record Problem(Kind kind, String message) {}

    /** What a problem is about. */
    public enum Kind {
        LAKE,
        OWNER,
        LOG,
        HOLD,
        COMMIT,
        VIEW,
        DAMAGE,
        COMPACTION,
        ERASURE;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * One topic.
     *
     * @param completeUntil every message that was ingested before it is committed. Only its owner knows it
     */
    public record Topic(
            String name,
            List<Problem> problems,
            @Nullable Live live,
            @Nullable Committed committed,
            Uncommitted uncommitted,
            @Nullable Instant completeUntil,
            @Nullable Held hold,
            List<View> views,
            List<Group> groups,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<Files> tables) {}

    /**
     * The files of one table, or the segments.
     *
     * @param name its folder
     * @param files those that queries read
     * @param replacedFiles those that are kept though merged files have their rows
     * @param backlog files that are due to be merged, which only the topic's owner knows
     */
    public record Files(
            String name,
            long files,
            long bytes,
            long replacedFiles,
            long replacedBytes,
            @Nullable Long backlog) {
        @JsonProperty
        public long meanBytes() {
            return files == 0 ? 0 : bytes / files;
        }

        Files plus(Files more) {
            return new Files(
                    name,
                    files + more.files,
                    bytes + more.bytes,
                    replacedFiles + more.replacedFiles,
                    replacedBytes + more.replacedBytes,
                    backlog);
        }

        Files withBacklog(@Nullable Long due) {
            return new Files(name, files, bytes, replacedFiles, replacedBytes, due);
        }
    }

    /** What only the topic's owner knows. */
    public record Live(String owner, List<Long> nextOffsets, double messagesPerSecond, double bytesPerSecond) {}

    /**
     * The latest commit.
     *
     * @param counted the commit up to which views are counted, which lags while old manifests are being read
     * @param readAt when the lake last answered
     */
    public record Committed(long commit, @Nullable Instant at, List<Long> nextOffsets, long counted, Instant readAt) {}

    /** What is acknowledged and in no manifest yet. */
    public record Uncommitted(
            @Nullable Long messages,
            @Nullable Long bytes,
            @Nullable Double oldestSeconds) {}

    /** The message on which a required view failed. */
    public record Held(String view, int partition, long offset, String cause) {}

    /**
     * A version of a view that new messages go to. The four counts add up to the messages that it has been given.
     *
     * @param missing committed messages that are in its gaps, because it failed or came later
     * @param gaps the first few
     * @param failure the latest one, while any segment on which it failed is still missing
     * @param incoming true while it is being filled, and the version before has the name
     * @param late of its rows, for a view with an event time
     */
    public record View(
            String name,
            int version,
            long kept,
            long filtered,
            long rejected,
            long failed,
            long missing,
            List<SegmentRange> gaps,
            @Nullable Failure failure,
            List<Reject> rejects,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<RejectCause> rejectCauses,
            @Nullable Boolean incoming,
            @Nullable BackfillState backfill,
            @Nullable Instant completeUntil,
            @Nullable Instant eventCompleteUntil,
            @Nullable Long late,
            @Nullable Keyed unique) {}

    /**
     * The table of a view with {@code unique}.
     *
     * @param superseded rows of the view that the table has ever left out
     * @param behind committed messages whose rows it has not taken in yet
     * @param index which only the topic's owner knows
     */
    public record Keyed(
            long superseded, long behind, @Nullable IndexState index) {}

    /** How many of a view's latest rejects have one column, and one reason but for its values. The reason is given as a {@link Reject}'s is. */
    public record RejectCause(
            @Nullable String column, @Nullable String reason, long count) {}

    /** Where an optional view gave up. A cause can quote a message, so only those who may read the topic get it. */
    public record Failure(
            int partition, long offset, @Nullable String cause) {}

    /** A sample of a view's rejects. Only those who may read the topic get the reason and the payload's start. */
    public record Reject(
            int partition,
            long offset,
            Instant ingestedAt,
            @Nullable String column,
            @Nullable String reason,
            @Nullable String payload,
            int payloadBytes) {}

    /**
     * A consumer group.
     *
     * @param positions -1 where one of Kafka's has committed nothing
     * @param lag messages that the group has not acknowledged
     * @param protocol {@code kafka} for one of Kafka's, and absent for Weir's own
     */
    public record Group(
            String name,
            List<Long> positions,
            long lag,
            @Nullable String protocol) {}
}
