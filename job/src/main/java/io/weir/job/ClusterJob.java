package io.weir.job;

import io.weir.job.config.ConfigFile;
import io.weir.lake.error.FailureText;
import io.weir.lake.store.S3RefusalException;
import io.weir.server.routing.NodeRole;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import org.apache.flink.client.program.ProgramParametrizationException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The main class of the job's jar, for {@code flink run} and application mode. */
public final class ClusterJob {
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private ClusterJob() {}

    public static void main(String[] arguments) throws Exception {
        WeirJob job;
        try {
            job = check(ConfigFile.read(configPath(arguments), System.getenv()));
        } catch (ConfigException | IOException e) {
            // Flink prints this kind as one line, and buries any other in stack traces.
            throw new ProgramParametrizationException(FailureText.of(e));
        }
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
        job.addTo(flink);
        flink.execute("weir");
    }

    /** No restart strategy covers this method: in application mode, a failure here leaves the job failed for good. */
    static WeirJob check(ConfigFile file) throws IOException, InterruptedException {
        while (true) {
            try {
                return new WeirJob(file, NodeRole.CLUSTER);
            } catch (S3RefusalException e) {
                if (!e.mayPass()) {
                    throw e;
                }
                System.err.println("weir: " + e.getMessage() + "; will keep trying");
                Thread.sleep(PAUSE.toMillis());
            }
        }
    }

    private static Path configPath(String[] arguments) {
        if (arguments.length == 0) {
            return Path.of("weir.yaml");
        }
        if (arguments.length == 1 && arguments[0].startsWith("--config=")) {
            return Path.of(arguments[0].substring("--config=".length()));
        }
        if (arguments.length == 2 && Set.of("-c", "--config").contains(arguments[0])) {
            return Path.of(arguments[1]);
        }
        throw new ProgramParametrizationException("usage: flink run weir-job.jar --config weir.yaml");
    }
}
