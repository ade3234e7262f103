package io.weir.cli;

import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.api.relay.ApplyRequest;
import io.weir.api.relay.ApplyResponse;
import io.weir.api.relay.ApplyServiceGrpc;
import io.weir.job.config.ConfigFile;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "apply",
        description = "Print how the configuration differs from the running job, and apply it with no restart.",
        footer =
                "%nIt applies topics, schemas, views, retention, compaction and tokens. The default for -c is weir.yaml.")
@SuppressWarnings("NullAway.Init")
final class ApplyCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Option(names = "--dry-run", description = "Only print the differences.")
    private boolean dryRun;

    @Mixin
    private ServerOption server;

    @Override
    public Integer call() throws IOException {
        ConfigFile file = ConfigFile.read(server.config().orElse(ConfigOption.DEFAULT), System.getenv());
        ApplyRequest request = ApplyRequest.newBuilder()
                .setJson(file.config().declaration().toJson())
                .setDryRun(dryRun)
                .build();
        ApplyResponse response;
        try (WeirClient client = server.connect(file.config())) {
            response = new Upkeep(client, new OutageLines(weir.err()))
                    .call(channel -> ApplyServiceGrpc.newBlockingStub(channel).apply(request));
        }
        if (!response.getRefusedTopic().isEmpty()) {
            throw file.error(response.getRefusedTopic(), response.getRefusal());
        }
        response.getChangesList().forEach(weir.out()::println);
        for (TopicDefinition topic : file.config().topics()) {
            Tables.of(topic).warnings().forEach(warning -> warn("topic " + topic.name() + ", " + warning));
        }
        response.getWarningsList().forEach(this::warn);
        if (response.getRestartKeysCount() > 0) {
            weir.out()
                    .println(
                            "needs a restart, and is not applied: " + String.join(", ", response.getRestartKeysList()));
        }
        weir.out()
                .println(
                        response.getChangesCount() == 0
                                ? "nothing to apply"
                                : dryRun ? "not applied, as this is a dry run" : "applied");
        return 0;
    }

    private void warn(String warning) {
        weir.err().println("weir: warning: " + warning.replaceAll("\\p{Cc}", "?"));
    }
}
