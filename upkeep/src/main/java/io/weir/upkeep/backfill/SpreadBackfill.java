package io.weir.upkeep.backfill;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.task.Pause;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The owner's side of a backfill that the writing tasks do. Each commits its own work, and this adds up their reports. */
final class SpreadBackfill {
    private static final long LOOK_AGAIN_MILLIS = 250;

    private final Store store;
    private final TopicOwner owner;
    private final BackfillOrder order;
    private final long total;

    SpreadBackfill(Store store, TopicOwner owner, BackfillOrder order, long total) {
        this.store = store;
        this.owner = owner;
        this.order = order;
        this.total = total;
    }

    Backfill.Result run(Staging staging, Backfill.Listener listener) throws IOException {
        String path = staging.put(JsonRecords.encode(order));
        List<String> reportPaths = IntStream.range(0, order.shares())
                .mapToObj(share -> BackfillOrder.reportPath(path, share))
                .toList();
        try {
            owner.handOut(path, order.shares());
            while (true) {
                List<BackfillOrder.Report> reports = read(reportPaths);
                Backfill.Progress progress = new Backfill.Progress(
                        total,
                        Math.min(
                                total,
                                reports.stream()
                                        .mapToLong(report -> report.progress().read())
                                        .sum()),
                        reports.stream()
                                .mapToLong(report -> report.progress().committed())
                                .sum());
                listener.progressed(progress);
                List<Backfill.Result> results = reports.stream()
                        .flatMap(report -> Stream.ofNullable(report.result()))
                        .toList();
                if (results.size() == order.shares()) {
                    return new Backfill.Result(
                            new Backfill.Progress(total, total, progress.committed()),
                            results.stream().mapToLong(Backfill.Result::failed).sum(),
                            results.stream()
                                    .flatMap(result -> Stream.ofNullable(result.firstFailure()))
                                    .findFirst()
                                    .orElse(null),
                            results.stream()
                                    .mapToLong(Backfill.Result::gone)
                                    .max()
                                    .orElse(0));
                }
                Pause.millis(LOOK_AGAIN_MILLIS);
            }
        } finally {
            store.delete(path);
            store.deleteAll(reportPaths);
        }
    }

    private List<BackfillOrder.Report> read(List<String> paths) throws IOException {
        List<BackfillOrder.Report> reports = new ArrayList<>();
        for (String path : paths) {
            BackfillOrder.Report report =
                    JsonRecords.read(store, path, BackfillOrder.Report.class).orElse(null);
            if (report != null && report.error() != null) {
                throw new IOException(report.error());
            }
            if (report != null) {
                reports.add(report);
            }
        }
        return reports;
    }
}
