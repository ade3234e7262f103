package io.weir.cli;

import io.weir.sql.query.Format;
import io.weir.sql.query.QueryException;
import io.weir.sql.query.SqlSession;
import io.weir.sql.query.Statements;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.regex.Pattern;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** Reads statements at a terminal, with line editing and history, until Ctrl-D. */
final class SqlPrompt {
    private static final Pattern QUIT = Pattern.compile("(?i)\\s*(quit|exit|\\\\q)\\s*;?\\s*");

    private SqlPrompt() {}

    static void run(SqlSession session, Format format, Writer out, PrintWriter err) throws IOException {
        try (Terminal terminal = TerminalBuilder.builder()
                .system(true)
                .provider("exec")
                .dumb(true)
                .build()) {
            LineReader reader = LineReaderBuilder.builder()
                    .terminal(terminal)
                    .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                    .option(LineReader.Option.INSERT_TAB, true)
                    .build();
            terminal.handle(Terminal.Signal.INT, signal -> session.cancel());
            err.println("End each statement with a semicolon; try SHOW DATABASES; Ctrl-C stops a query, Ctrl-D quits.");
            String begun = "";
            while (true) {
                try {
                    String line = reader.readLine(begun.isEmpty() ? "weir> " : "   -> ");
                    if (begun.isEmpty() && QUIT.matcher(line).matches()) {
                        return;
                    }
                    Statements statements = Statements.split(begun + line + "\n");
                    begun = statements.rest();
                    session.run(String.join("\n;", statements.complete()), format, out);
                } catch (QueryException e) {
                    err.println("weir: " + e.getMessage());
                } catch (UserInterruptException cleared) {
                    begun = "";
                } catch (EndOfFileException done) {
                    return;
                }
            }
        }
    }
}
