package io.weir.cli;

import io.weir.lake.Lake;
import io.weir.lake.error.Fault;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.audit.TopicAudit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "verify", description = "Check the lake against its manifests, and name each fault. Needs no server.")
@SuppressWarnings("NullAway.Init")
final class VerifyCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Parameters(paramLabel = "TOPIC", description = "The topics to check. Default: all.")
    private List<String> wanted = List.of();

    @Mixin
    private ConfigOption config;

    private long faults;

    @Override
    public Integer call() throws IOException {
        StoreLocation location = config.load().lake();
        try (Store store = location.open()) {
            LakeAudit audit = new LakeAudit(store, IcebergAudit::run);
            for (String topic : topics(location, store, wanted, this::report)) {
                print(topic, audit.check(topic, this::report));
            }
        }
        weir.out().println(faults == 0 ? "ok" : faults + (faults == 1 ? " fault" : " faults"));
        return faults == 0 ? 0 : CommandFailure.FAILED;
    }

    /** The wanted topics. If none is named, all, and {@code undefined} hears of the folders that are no topic's. */
    static Collection<String> topics(
            StoreLocation location, Store store, List<String> wanted, Consumer<Fault> undefined) throws IOException {
        List<Fault> folders = new ArrayList<>();
        Set<String> topics = new LakeAudit(store, IcebergAudit::run).topics(folders::add);
        for (String topic : wanted) {
            if (!topics.contains(topic)) {
                throw new CommandFailure(CommandFailure.MISUSED, "the lake has no topic " + topic);
            }
        }
        if (topics.isEmpty() && folders.isEmpty() && new Lake(store).runs().last() == 0) {
            throw new CommandFailure(CommandFailure.FAILED, "there is no lake at " + location);
        }
        if (wanted.isEmpty()) {
            folders.forEach(undefined);
        }
        return wanted.isEmpty() ? topics : wanted;
    }

    /** A stray file may have any name, and must not steer a terminal. */
    static String printable(String line) {
        return line.replaceAll("\\p{Cc}", "?");
    }

    private void report(Fault fault) {
        faults++;
        weir.out().println(printable(fault.toString()));
    }

    private void print(String topic, TopicAudit.Summary checked) {
        weir.out()
                .println("topic " + topic + ": checked " + (checked.commits() - checked.deletedCommits()) + " commits, "
                        + checked.messages() + " messages, " + checked.files() + " files, " + checked.bytes()
                        + " bytes");
        if (checked.unfinished()) {
            weir.err()
                    .println("topic " + topic + ": commit " + (checked.commits() + 1)
                            + " is decided and has no manifest yet; the job writes it, now or at its next start");
        }
    }
}
