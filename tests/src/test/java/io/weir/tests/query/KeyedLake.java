package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.StoreLocation;
import io.weir.tests.support.IcebergScan;
import io.weir.tests.support.WeirProcess;
import io.weir.tests.upkeep.KeyedHistory;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Keyed tables of every kind, with pruned files and with deletes, and the rows that an engine must find in them. */
final class KeyedLake implements AutoCloseable {
    final StoreLocation location;
    private final KeyedHistory history;
    private final WeirProcess agent;

    KeyedLake(Path folder) throws Exception {
        this.history = new KeyedHistory(folder.resolve("history"), 4096);
        assertThat(history.keepsFirstFiles())
                .as("the statements of weir ddl need them")
                .isTrue();
        history.run(20);
        history.settle();
        history.compact();
        for (int commit = 0; commit < 2; commit++) {
            history.publish();
            history.settle();
        }
        assertThat(new IcebergScan(history.folder(), "t", "latest_v1").deleteFiles())
                .isNotEmpty();
        this.location = new StoreLocation.Folder(history.folder().toString());
        this.agent = new WeirProcess(folder.resolve("agent"), "agent", "lake: " + history.folder() + "\n").start();
    }

    WeirProcess agent() {
        return agent;
    }

    String catalogUri() {
        return "http://127.0.0.1:" + agent.httpPort() + "/iceberg";
    }

    /** @param text the engine's name for the type */
    static String query(String catalog, String text) {
        return KeyedHistory.VIEWS.stream()
                .map(view -> "SELECT concat('keyed/" + view + "/', CAST(n AS " + text + ")) FROM " + catalog + "t."
                        + view + "_v1")
                .collect(Collectors.joining(" UNION ALL ", "", ";\n"));
    }

    /** The output has the query's answer so many times. */
    void assertRows(String output, int times) {
        List<String> rows = KeyedHistory.VIEWS.stream()
                .flatMap(view -> history.expected(view).stream().map(n -> "keyed/" + view + "/" + n))
                .toList();
        assertThat(Pattern.compile("keyed/\\w+/\\d+").matcher(output).results().map(MatchResult::group))
                .as(output)
                .containsExactlyInAnyOrderElementsOf(Collections.nCopies(times, rows).stream()
                        .flatMap(List::stream)
                        .toList());
    }

    @Override
    public void close() throws InterruptedException {
        agent.close();
        history.close();
    }
}
