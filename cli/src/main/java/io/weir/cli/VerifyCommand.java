package io.weir.cli;

import io.weir.lake.Lake;
import io.weir.lake.error.Fault;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.audit.TopicAudit;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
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
            Set<String> topics = audit.topics(wanted.isEmpty() ? this::report : others -> {});
            for (String topic : wanted) {
                if (!topics.contains(topic)) {
                    throw new CommandFailure(CommandFailure.MISUSED, "the lake has no topic " + topic);
                }
            }
            if (topics.isEmpty() && faults == 0 && new Lake(store).runs().last() == 0) {
                throw new CommandFailure(CommandFailure.FAILED, "there is no lake at " + location);
            }
            for (String topic : wanted.isEmpty() ? topics : wanted) {
                print(topic, audit.check(topic, this::report));
            }
        }
        weir.out().println(faults == 0 ? "ok" : faults + (faults == 1 ? " fault" : " faults"));
        return faults == 0 ? 0 : CommandFailure.FAILED;
    }

    private void report(Fault fault) {
        faults++;
        // A stray file may have any name, and must not steer a terminal.
        weir.out().println(fault.toString().replaceAll("\\p{Cc}", "?"));
    }

    private void print(String topic, TopicAudit.Summary checked) {
        weir.out()
                .println("topic " + topic + ": checked " + checked.commits() + " commits, " + checked.messages()
                        + " messages, " + checked.files() + " files, " + checked.bytes() + " bytes");
        if (checked.unfinished()) {
            weir.err()
                    .println("topic " + topic + ": commit " + (checked.commits() + 1)
                            + " is decided and has no manifest yet; the job writes it, now or at its next start");
        }
    }
}
