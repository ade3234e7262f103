package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.job.WorkFolder;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.query.Format;
import io.weir.sql.query.QueryException;
import io.weir.sql.query.SqlSession;
import io.weir.sql.query.Statements;
import io.weir.views.text.CsvStyle;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "sql",
        description =
                "Run Flink SQL over what is committed, or with --fresh all that is acknowledged. It needs no server.",
        footer = "%nTables are TOPIC.VIEW, TOPIC.VIEW_rejects and TOPIC.messages.")
@SuppressWarnings("NullAway.Init")
final class SqlCommand implements Callable<Integer> {
    private static final int MAX_SCRIPT_BYTES = 16 << 20;

    @ParentCommand
    private Weir weir;

    @Parameters(
            arity = "0..1",
            paramLabel = "QUERY",
            description = "Statements, with semicolons between. Default: a prompt, or standard input.")
    private @Nullable String query;

    @Mixin
    private ConfigOption config;

    @Option(
            names = "--format",
            paramLabel = "table|csv|json",
            description = "Default: table. json is an object per line.")
    private Format format = Format.TABLE;

    @Option(names = "--spreadsheet", description = "With --format csv: keep text from running as a formula.")
    private boolean spreadsheet;

    @Option(names = "--follow", description = "Run in streaming mode: go on with each new commit, and print changes.")
    private boolean follow;

    @Option(names = "--fresh", description = "Also read what is acknowledged and not yet committed.")
    private boolean fresh;

    @Override
    public Integer call() throws IOException {
        if (spreadsheet && format != Format.CSV) {
            throw new CommandFailure(CommandFailure.MISUSED, "--spreadsheet needs --format csv");
        }
        StoreLocation lake = config.load().lake();
        boolean interactive = query == null && weir.inIsTerminal();
        String statements = interactive ? "" : query != null ? query : readScript();
        if (!interactive && Statements.split(statements).all().isEmpty()) {
            throw new CommandFailure(CommandFailure.MISUSED, "there is no query; try: weir sql 'SHOW DATABASES'");
        }
        Writer out = new OutputStreamWriter(weir.rawOut(), UTF_8);
        try (WorkFolder work = WorkFolder.create();
                SqlSession session = new SqlSession(
                        lake, follow, fresh, warning -> weir.err().println("weir: warning: " + warning))) {
            session.setWorkFolder(work.path());
            session.setCsvStyle(spreadsheet ? CsvStyle.SPREADSHEET : CsvStyle.PLAIN);
            if (interactive) {
                SqlPrompt.run(session, format, out, weir.err());
            } else {
                session.run(statements, format, out);
            }
        } catch (QueryException e) {
            CommandFailure failure = new CommandFailure(
                    e.wrongStatement() ? CommandFailure.MISUSED : CommandFailure.FAILED,
                    String.valueOf(e.getMessage()));
            failure.initCause(e);
            throw failure;
        }
        return 0;
    }

    private String readScript() throws IOException {
        byte[] script = weir.in().readNBytes(MAX_SCRIPT_BYTES + 1);
        if (script.length > MAX_SCRIPT_BYTES) {
            throw new CommandFailure(CommandFailure.MISUSED, "standard input holds more than 16 MiB of SQL");
        }
        return new String(script, UTF_8);
    }
}
