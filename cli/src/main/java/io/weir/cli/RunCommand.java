package io.weir.cli;

import io.weir.job.EmbeddedJob;
import io.weir.job.config.Config;
import io.weir.server.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParentCommand;

@Command(name = "run", description = "Run Weir on an embedded Flink, until SIGTERM or Ctrl-C.")
@SuppressWarnings("NullAway.Init")
final class RunCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Mixin
    private ConfigOption config;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path log = Logging.toFile("run");
        CompilerHints.give();
        CompletableFuture<String> stop = StopSignal.listen();
        // The parsed file is not kept, as it is large if there are many topics.
        try (EmbeddedJob job = EmbeddedJob.start(config.read())) {
            while (!stop.isDone() && !job.isReady()) {
                Thread.sleep(20);
            }
            if (!stop.isDone()) {
                weir.out().println(readyLine(job.node(), job.config(), log));
            }
            CompletableFuture.anyOf(stop, job.failure()).join();
            if (job.failure().isDone()) {
                throw new CommandFailure(CommandFailure.FAILED, job.failure().join());
            }
            weir.err().println("weir: committing what was acknowledged, then stopping");
            job.drain();
        }
        return 0;
    }

    static String readyLine(Node node, Config config, Path log) {
        return "weir is ready: grpc " + node.door().grpcAddress() + ", http "
                + node.door().httpAddress()
                + node.door()
                        .kafkaAddress()
                        .map(address -> ", kafka " + address)
                        .orElse("") + ", lake " + config.lake() + ", log " + log;
    }
}
