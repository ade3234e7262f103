package io.weir.cli;

import io.weir.lake.Lake;
import io.weir.lake.error.Fault;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.upkeep.repair.TableFormat;
import io.weir.upkeep.repair.TopicRepair;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "repair",
        description =
                "Mend what verify finds, and name each offset that is gone. Needs no server, and deletes nothing.")
@SuppressWarnings("NullAway.Init")
final class RepairCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Parameters(paramLabel = "TOPIC", description = "The topics to repair. Default: all.")
    private List<String> wanted = List.of();

    @Option(names = "--yes", description = "Do it. Without this, only say what would be done.")
    private boolean yes;

    @Mixin
    private ConfigOption config;

    @Override
    public Integer call() throws IOException {
        StoreLocation location = config.load().lake();
        Set<TopicRepair.Outcome> outcomes = EnumSet.noneOf(TopicRepair.Outcome.class);
        try (Lake lake = new Lake(location.open());
                MemoryBudget.WriterShare memory = lake.memory().joinWriters()) {
            List<Fault> folders = new ArrayList<>();
            for (String topic : VerifyCommand.topics(location, lake.store(), wanted, folders::add)) {
                TopicRepair.Metadata iceberg =
                        new TopicRepair.Metadata(IcebergAudit::run, new IcebergTables(lake.store()));
                outcomes.add(new TopicRepair(
                                lake,
                                topic,
                                TableFormat.parquet(memory::rowBytes),
                                iceberg,
                                InstantSource.system(),
                                yes,
                                this::print)
                        .run());
            }
            for (Fault folder : folders) {
                outcomes.add(TopicRepair.ofNoTopic(lake, folder, InstantSource.system(), yes, this::print));
            }
        }
        if (outcomes.contains(TopicRepair.Outcome.UNREPAIRABLE)) {
            throw new CommandFailure(CommandFailure.FAILED, "not everything can be repaired");
        }
        if (!outcomes.contains(TopicRepair.Outcome.REPAIRABLE)) {
            print("nothing to repair");
        } else {
            print(yes ? "repaired" : "nothing was changed; repeat with --yes to repair");
        }
        return 0;
    }

    private void print(String line) {
        weir.out().println(VerifyCommand.printable(line));
    }
}
