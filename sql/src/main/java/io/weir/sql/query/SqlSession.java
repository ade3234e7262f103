package io.weir.sql.query;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.flink.WeirCatalog;
import io.weir.views.text.CsvStyle;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/** Flink SQL over one lake. Each query runs on a small Flink of its own, which listens only on 127.0.0.1. The planner keeps state in the thread that made the session, so only that thread may run statements. */
public final class SqlSession implements Closeable {
    private static final String CATALOG = "weir";
    private static final String LOOPBACK = "127.0.0.1";
    private static final Pattern SET = Pattern.compile("(?is)SET\\s+'([^']+)'\\s*=\\s*'((?:[^']|'')*+)'");
    private static final Pattern EXPLAIN = Pattern.compile("(?is)EXPLAIN\\s.*");

    private final boolean follow;
    private final WeirCatalog catalog;
    private final TableEnvironment flink;
    private final Set<String> warned = new HashSet<>();
    private volatile @Nullable JobClient running;
    private volatile boolean cancelled;
    private CsvStyle csvStyle = CsvStyle.PLAIN;

    /**
     * @param follow whether queries run in streaming mode, and so go on with each new commit
     * @param fresh whether they also read the log
     * @param warnings is told when a query reads a table that has gaps
     */
    public SqlSession(StoreLocation lake, boolean follow, boolean fresh, Consumer<String> warnings) throws IOException {
        this.follow = follow;
        this.catalog = new WeirCatalog(CATALOG, lake, fresh, warning -> {
            if (warned.add(warning)) {
                warnings.accept(warning);
            }
        });
        this.flink = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withConfiguration(settings(follow))
                .build());
        flink.registerCatalog(CATALOG, catalog);
        flink.useCatalog(CATALOG);
    }

    /** Runs statements that are separated by semicolons, prints each answer, and stops at the first that fails. */
    public void run(String statements, Format format, Writer out) throws QueryException, IOException {
        cancelled = false;
        for (String statement : Statements.split(statements).all()) {
            Matcher set = SET.matcher(statement);
            if (set.matches()) {
                flink.getConfig().set(set.group(1), set.group(2).replace("''", "'"));
            } else if (!cancelled) {
                execute(statement, format, out);
            }
        }
    }

    /** Ends the running query, if there is one. Any thread may call it. */
    public void cancel() {
        cancelled = true;
        JobClient job = running;
        if (job != null) {
            try {
                CompletableFuture<Void> unused = job.cancel();
            } catch (IllegalStateException alreadyEnded) {
                running = null;
            }
        }
    }

    @Override
    public void close() {
        catalog.close();
    }

    /** For Flink's temporary files, which it would delete only some time after a query's last row. */
    public void setWorkFolder(Path folder) {
        flink.getConfig().set("io.tmp.dirs", folder.toString()).set("web.tmpdir", folder.toString());
    }

    public void setCsvStyle(CsvStyle style) {
        csvStyle = style;
    }

    private void execute(String statement, Format format, Writer out) throws QueryException, IOException {
        warned.clear();
        Writer buffered = new BufferedWriter(out, 1 << 16);
        try {
            TableResult result = flink.executeSql(statement);
            running = result.getJobClient().orElse(null);
            if (cancelled) {
                cancel();
            } else if (format == Format.TABLE && EXPLAIN.matcher(statement).matches()) {
                buffered.write(result.collect().next().getField(0) + "\n");
            } else if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
                print(result, format, buffered);
            }
        } catch (RuntimeException | AssertionError e) {
            // Calcite reports some wrong statements by failing an assertion.
            if (!cancelled) {
                throw QueryException.of(e);
            }
        } finally {
            running = null;
        }
        buffered.flush();
    }

    private void print(TableResult result, Format format, Writer out) throws IOException {
        ResolvedSchema schema = result.getResolvedSchema();
        boolean changes = follow && running != null;
        List<String> names = new ArrayList<>(changes ? List.of("_op") : List.of());
        names.addAll(schema.getColumnNames());
        Printer printer = Printer.of(format, csvStyle, names, out, changes);
        CloseableIterator<Row> rows = result.collect();
        try (Closeable unused = () -> stop(rows)) {
            while (rows.hasNext()) {
                Row row = rows.next();
                List<JsonNode> values = new ArrayList<>();
                if (changes) {
                    values.add(new TextNode(row.getKind().shortString()));
                }
                for (int index = 0; index < row.getArity(); index++) {
                    values.add(JsonValues.of(
                            row.getField(index),
                            schema.getColumns().get(index).getDataType().getLogicalType()));
                }
                printer.print(values);
                if (changes) {
                    out.flush();
                }
            }
        }
        printer.finish();
    }

    private static void stop(CloseableIterator<Row> rows) throws IOException {
        try {
            rows.close();
        } catch (Exception e) {
            throw new IOException("cannot stop the query: " + e.getMessage(), e);
        }
    }

    private static Configuration settings(boolean follow) {
        Map<String, String> settings = new HashMap<>();
        settings.put("execution.runtime-mode", follow ? "streaming" : "batch");
        settings.put("table.local-time-zone", "UTC");
        // With one task, rows come in the order in which they were committed.
        settings.put("parallelism.default", "1");
        settings.put("restart-strategy.type", "none");
        // Rows pass from task to task in memory, and all tasks start at once.
        settings.put("jobmanager.scheduler", "Default");
        settings.put("execution.batch-shuffle-mode", "ALL_EXCHANGES_PIPELINED");
        settings.put("taskmanager.memory.managed.size", "512m");
        settings.put("taskmanager.memory.network.min", "32m");
        settings.put("taskmanager.memory.network.max", "32m");
        // A row may hold a whole message, and must fit in one batch of results.
        settings.put("collect-sink.batch-size.max", "72m");
        for (String key : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            settings.put(key, LOOPBACK);
        }
        settings.put("rest.bind-port", "0");
        settings.put("slotmanager.requirement-check.delay", "0 ms");
        settings.put("web.submit.enable", "false");
        return Configuration.fromMap(settings);
    }
}
