package io.weir.server.complete;

import io.grpc.stub.StreamObserver;
import io.weir.api.v1.CheckCompleteRequest;
import io.weir.api.v1.CheckCompleteResponse;
import io.weir.api.v1.CompletenessServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.layout.TopicName;
import io.weir.lake.message.Micros;
import io.weir.lake.owner.RefusedException;
import io.weir.server.upkeep.OwnerCalls;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.complete.Completeness;
import io.weir.views.Tables;
import io.weir.views.type.EventTime;
import io.weir.views.type.Table;
import io.weir.views.yaml.Spelling;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Answers whether a table is complete up to a time, and if not, what holds it back. */
public final class CompletenessService extends CompletenessServiceGrpc.CompletenessServiceImplBase {
    private final Lake lake;
    private final OwnerCalls calls;

    public CompletenessService(Lake lake, OwnerCalls calls) {
        this.lake = lake;
        this.calls = calls;
    }

    @Override
    public void checkComplete(CheckCompleteRequest request, StreamObserver<CheckCompleteResponse> response) {
        calls.serve(request.getTopic(), response, topic -> check(request, topic));
    }

    private CheckCompleteResponse check(CheckCompleteRequest request, TopicUpkeep topic)
            throws IOException, RefusedException {
        Instant now = topic.owner().now();
        Instant until = request.hasUntilMicros() ? Micros.toInstant(request.getUntilMicros()) : now;
        List<Table> tables = request.getView().isEmpty() ? List.of() : List.of(find(topic.tables(), request));
        if (!topic.tables().active().containsAll(tables)) {
            throw new RefusedException(
                    RefusedException.Reason.NOT_FOUND,
                    "view " + request.getView() + " of topic " + request.getTopic()
                            + " gets no more messages, so it is never complete");
        }
        EventTime eventTime = tables.isEmpty() ? null : tables.get(0).eventTime();
        Instant needed = eventTime == null ? until : until.plusMillis(eventTime.latenessMillis());
        Completeness found = topic.completeness(tables, needed);
        Completeness.OfView view = tables.isEmpty() ? null : found.views().get(0);
        Instant reached = view == null ? found.until() : view.until();
        CheckCompleteResponse.Builder answer =
                CheckCompleteResponse.newBuilder().setUntilMicros(Micros.of(until));
        if (reached != null) {
            answer.setCompleteUntilMicros(Micros.of(reached));
        }
        if (view != null && view.eventUntil() != null) {
            answer.setEventCompleteUntilMicros(Micros.of(view.eventUntil()));
        }
        if (reached != null && !reached.isBefore(needed)) {
            topic.updateCatalogs();
            return answer.setComplete(true).build();
        }
        if (view != null && !found.until().equals(reached)) {
            return answer.setReason(describeGap(request.getTopic(), view)).build();
        }
        Decisions decisions = lake.decisions(request.getTopic());
        Optional<Hold> hold = decisions.hold(decisions.last().orElseThrow());
        String reason = hold.isPresent()
                ? hold.get().describe(request.getTopic())
                : needed.isAfter(now)
                        ? (eventTime == null ? "the time" : "the time, with the view's lateness,")
                                + " has not come: it is " + now + " for the topic"
                        : "messages from before then are not committed yet";
        return answer.setReason(reason).build();
    }

    private static String describeGap(String topic, Completeness.OfView view) {
        return "view " + view.name() + ", version " + view.version() + ", lacks " + view.awaited()
                + (view.awaited() == 1 ? " message; " : " messages; ")
                + (view.fillable() < view.awaited()
                        ? "some are no longer kept, so only a new version can be complete"
                        : "weir backfill " + topic + " " + view.name() + " fills them");
    }

    /** By a name that SQL has for it. */
    private static Table find(Tables tables, CheckCompleteRequest request) throws RefusedException {
        String name = TopicName.inSql(request.getView());
        return tables.all().stream()
                .filter(table -> name.equals(TopicName.inSql(table.view()) + "_v" + table.version())
                        || (name.equals(TopicName.inSql(table.view())) && tables.hasName(table)))
                .findAny()
                .orElseThrow(() -> new RefusedException(
                        RefusedException.Reason.NOT_FOUND,
                        "topic " + request.getTopic() + " has no view " + request.getView()
                                + Spelling.hint(
                                        request.getView(),
                                        tables.all().stream()
                                                .map(Table::view)
                                                .distinct()
                                                .toList())));
    }
}
