package io.weir.server.upkeep;

import com.google.protobuf.ByteString;
import io.weir.api.v1.EraseReport;
import io.weir.api.v1.EraseRequest;
import io.weir.api.v1.EraseResponse;
import io.weir.lake.owner.RefusedException;
import io.weir.upkeep.erasure.Criterion;
import io.weir.upkeep.erasure.Erasure;
import io.weir.upkeep.erasure.ErasureReport;
import io.weir.upkeep.erasure.TopicErasures;
import java.io.IOException;
import java.util.List;

/** Serves one request to erase. */
record EraseCall(UpkeepCall<EraseResponse> call) implements TopicErasures.Listener {
    /** Returns the last response. */
    EraseResponse run(EraseRequest request) throws IOException, RefusedException {
        List<byte[]> values =
                request.getValuesList().stream().map(ByteString::toByteArray).toList();
        Criterion criterion = switch (request.getPlaceCase()) {
            case KEY -> new Criterion(Criterion.Kind.KEY, "", values);
            case PATH -> new Criterion(Criterion.Kind.PATH, request.getPath(), values);
            case COLUMN -> new Criterion(Criterion.Kind.COLUMN, request.getColumn(), values);
            case PLACE_NOT_SET ->
                throw new RefusedException(
                        RefusedException.Reason.INVALID, "an erasure must name a key, a path or a column");
        };
        if (!request.getConfirmed()) {
            return response(call.topic.erasures().count(criterion, this));
        }
        call.topic.erasures().erase(criterion, this);
        return EraseResponse.getDefaultInstance();
    }

    @Override
    public void check() throws IOException {
        call.checkAlive();
    }

    @Override
    public void begun(ErasureReport report) {
        call.send(response(report));
    }

    @Override
    public void waiting(Erasure.Stage stage) {
        call.sendIfDue(() -> EraseResponse.newBuilder()
                .setAwaitsCommit(stage == Erasure.Stage.AWAITING_COMMIT)
                .build());
    }

    private static EraseResponse response(ErasureReport report) {
        return EraseResponse.newBuilder()
                .setReport(EraseReport.newBuilder()
                        .setMessages(report.messages())
                        .putAllRows(report.rows())
                        .setFiles(report.files())
                        .setBytes(report.bytes())
                        .setFilesSetAside(report.setAside())
                        .addAllUnmatched(report.unmatched())
                        .addAllOutOfReach(report.outOfReach()))
                .build();
    }
}
