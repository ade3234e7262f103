package io.weir.cli;

import io.weir.connector.SharedResource;
import io.weir.job.NodeResources;
import io.weir.job.config.Config;
import io.weir.server.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParentCommand;

@Command(name = "agent", description = "Run a front door outside the cluster. It finds the job through the lake.")
@SuppressWarnings("NullAway.Init")
final class AgentCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Mixin
    private ConfigOption config;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path log = Logging.toFile("agent");
        Config loaded = config.load();
        CompletableFuture<String> stop = StopSignal.listen();
        try (SharedResource.Lease<Node> node = NodeResources.agent(loaded)) {
            weir.out().println(RunCommand.readyLine(node.value(), loaded, log));
            stop.join();
            node.value().door().drain();
        }
        return 0;
    }
}
