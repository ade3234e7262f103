package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import io.weir.upkeep.audit.LakeAudit;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class BackfillIT {
    private static final int MESSAGES = Integer.getInteger("weir.messages", 2_000_000);
    private static final String CONFIG = """
            commit_interval: 1s
            limits: {segment: 4MiB}
            topics:
              load:
                views:
            """;
    private static final String VIEW = """
                  %s:
                    columns: [{name: publisher, type: int}, {name: n, type: long}, {name: key, type: string}]
                    where: n %% 10 != 0
                    partition_by: [publisher]
            """;

    @Test
    void aViewBackfilledUnderTrafficAndThroughAKillEqualsOneThatWasAlwaysThere(@TempDir Path folder) throws Exception {
        Path history = folder.resolve("history.ndjson");
        try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(history))) {
            for (int n = 0; n < MESSAGES; n++) {
                out.println("{\"publisher\":" + (7 + n % 3) + ",\"n\":" + n + ",\"key\":\"k" + n % 23 + "\"}");
            }
        }
        try (WeirProcess weir = WeirProcess.run(folder, CONFIG + VIEW.formatted("early"))) {
            weir.cli("", "publish", "load", history.toString(), "--wait", "--connect-timeout", "2m")
                    .success();
            assertThat(weir.terminate()).isZero();
            weir.configure(CONFIG + VIEW.formatted("early") + VIEW.formatted("late"));
            weir.start();

            Store store = new FolderStore(weir.lake());
            InventoryTracker inventory = new InventoryTracker(store, "load");
            Callable<Long> lacking =
                    () -> inventory.latest().totals().gaps("late", 1).size();
            long live;
            long atKill;
            try (Load load = new Load(weir.client(), "load", 2, Duration.ofMillis(25))) {
                load.awaitMoreAcks(1000);
                CompletableFuture<Cli> backfill =
                        CompletableFuture.supplyAsync(() -> weir.cli("", "backfill", "load", "late"));
                Wait.until("part of the backfill is committed", () -> lacking.call() < MESSAGES);
                weir.kill();
                atKill = lacking.call();
                assertThat(atKill).isPositive();
                assertThat(new LakeAudit(store, IcebergAudit::run).faults()).isEmpty();

                weir.start();
                assertThat(backfill.get().success())
                        .isEqualTo("view late, version 1: " + MESSAGES + " messages backfilled\n");
                assertThat(lacking.call()).isZero();
                assertThat(weir.cli("", "backfill", "load", "late").success()).contains(": 0 messages");
                assertThat(new LakeAudit(store, IcebergAudit::run).faults()).isEmpty();
                live = load.finish();
            }
            assertThat(weir.terminate()).isZero();

            String early = "FROM " + DuckDb.glob(weir.lake().resolve("topics/load/views/early"));
            String late = "FROM " + DuckDb.glob(weir.lake().resolve("topics/load/views/late"));
            assertThat(DuckDb.query("SELECT count(*) FROM ((%s EXCEPT ALL %s) UNION ALL (%2$s EXCEPT ALL %1$s))"
                            .formatted(early, late)))
                    .containsExactly("0");
            long rows = Long.parseLong(DuckDb.query("SELECT count(*) " + late).get(0));
            assertThat(rows).isEqualTo((MESSAGES + live) / 10 * 9);
            assertThat(Cli.process(folder, "sql", "SELECT count(*) FROM `load`.late", "--format", "csv")
                            .success())
                    .endsWith("\n" + rows + "\n");
            Committed.in(weir.lake(), "load").assertFilesAreExactlyThoseListed();
            System.out.printf(
                    "%d old and %d live messages, %d lacking at the kill, %d rows%n", MESSAGES, live, atKill, rows);
        }
    }
}
