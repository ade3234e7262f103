package io.weir.cli;

import com.google.protobuf.ByteString;
import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.api.v1.EraseReport;
import io.weir.api.v1.EraseRequest;
import io.weir.api.v1.EraseResponse;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "erase",
        description = "Erase some messages from every file of a topic. Without --yes, only count them.")
@SuppressWarnings("NullAway.Init")
final class EraseCommand implements Callable<Integer> {
    private static final int LINES_SHOWN = 10;
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

    @ParentCommand
    private Weir weir;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic;

    /** Taken so that no error of the parser quotes it: it is likely a value. */
    @Parameters(index = "1..*", hidden = true)
    private List<String> stray = new ArrayList<>();

    @Option(
            names = "--key",
            paramLabel = "KEY",
            arity = "0..1",
            description = "Those with this key. With --from-file, it takes no value.")
    private @Nullable List<String> keys;

    @Option(
            names = "--path",
            paramLabel = "JSONPATH",
            description = "Those with the value at this path, such as '$.customer.id'.")
    private @Nullable String path;

    @Option(
            names = "--column",
            paramLabel = "VIEW.NAME",
            description = "Those that give a row with the value in this column.")
    private @Nullable String column;

    @Option(names = "--value", paramLabel = "VALUE", description = "For --path or --column. May be repeated.")
    private List<String> values = new ArrayList<>();

    @Option(
            names = "--from-file",
            paramLabel = "FILE",
            description = "Takes keys or values from a file, one on each line; - is standard input.")
    private @Nullable Path file;

    @Option(names = "--yes", description = "Erase them. It cannot be undone.")
    private boolean yes;

    @Mixin
    private ServerOption server;

    private long tellAt;

    @Override
    public Integer call() throws IOException {
        EraseRequest.Builder request = request();
        ValueList list = file == null ? null : ValueList.read(file, weir.in());
        if (list != null) {
            request.addAllValues(list.lines().keySet());
        }
        tellAt = System.nanoTime() + PATIENCE_NANOS;
        try (WeirClient client = server.connect()) {
            print(
                    new Upkeep(client, new OutageLines(weir.err())).erase(request.build(), this::tellIfWaiting),
                    list,
                    request.getValuesCount());
        }
        return 0;
    }

    private EraseRequest.Builder request() {
        List<String> given = (keys == null ? values : keys)
                .stream().filter(value -> !value.isEmpty()).distinct().toList();
        if (!stray.isEmpty()) {
            throw misuse("unexpected argument after the topic; give each value with its own --key or --value");
        }
        if (Stream.of(keys, path, column).filter(Objects::nonNull).count() != 1) {
            throw misuse("give one of --key, --path and --column");
        }
        if (keys != null && !values.isEmpty()) {
            throw misuse("--value is for --path and --column; write --key KEY");
        }
        if (given.isEmpty() == (file == null)) {
            throw misuse("give either " + (keys == null ? "--value VALUE" : "--key KEY") + " or --from-file FILE");
        }
        EraseRequest.Builder request = EraseRequest.newBuilder()
                .setTopic(DropCommand.checked(topic))
                .setConfirmed(yes)
                .addAllValues(given.stream().map(ByteString::copyFromUtf8).toList());
        return path != null ? request.setPath(path) : column != null ? request.setColumn(column) : request.setKey(true);
    }

    private static CommandFailure misuse(String problem) {
        return new CommandFailure(CommandFailure.MISUSED, problem + " (see weir erase --help)");
    }

    private void tellIfWaiting(EraseResponse response) {
        if (response.getAwaitsCommit() && System.nanoTime() - tellAt > 0) {
            tellAt = System.nanoTime() + TimeUnit.DAYS.toNanos(1);
            weir.err()
                    .println(
                            "weir: waiting for the job's next commit; the erasure goes on even if this command is ended");
        }
    }

    private void print(EraseReport report, @Nullable ValueList list, int valueCount) {
        PrintWriter out = weir.out();
        String messages = count(report.getMessages(), "message");
        out.println("topic " + topic + ": " + (yes ? "erased " : "would erase ") + messages
                + (report.getFiles() == 0
                        ? ""
                        : ", in " + count(report.getFiles(), "committed file") + " of " + report.getBytes()
                                + " bytes"));
        new TreeMap<>(report.getRowsMap())
                .forEach((table, rows) -> out.println("  " + table + ": " + count(rows, "row")));
        if (report.getFilesSetAside() > 0) {
            out.println((yes ? "deleted " : "would delete ") + count(report.getFilesSetAside(), "file")
                    + " that repairs had set aside, which cannot be searched");
        }
        report.getOutOfReachList().forEach(note -> out.println("out of reach: " + note));
        if (report.getUnmatchedCount() > 0 && (list != null || valueCount > 1)) {
            warnOfUnmatched(report.getUnmatchedList(), list, valueCount);
        }
        if (!yes && report.getMessages() > 0) {
            out.println("nothing has changed; add --yes to erase them");
        }
    }

    private void warnOfUnmatched(List<Integer> places, @Nullable ValueList list, int valueCount) {
        List<Long> lines = list == null ? List.of() : List.copyOf(list.lines().values());
        String shown = places.stream()
                .limit(LINES_SHOWN)
                .map(place -> Long.toString(list == null ? place + 1 : lines.get(place)))
                .collect(Collectors.joining(", ", "", places.size() > LINES_SHOWN ? ", ..." : ""));
        weir.err()
                .println(
                        "weir: warning: no message has " + places.size() + " of the " + valueCount + " values: "
                                + (list == null
                                        ? "number " + shown
                                        : list.file() + ", line " + shown
                                                + "; if that is a surprise, note that a header, quotes or a second column count as part of a value"));
    }

    private static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
