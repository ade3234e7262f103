package io.weir.job;

import io.weir.job.config.ConfigFile;
import io.weir.lake.error.FailureText;
import io.weir.server.routing.NodeRole;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.apache.flink.client.program.ProgramParametrizationException;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The main class of the job's jar, for {@code flink run} and application mode. */
public final class ClusterJob {
    private ClusterJob() {}

    public static void main(String[] arguments) throws Exception {
        WeirJob job;
        try {
            job = new WeirJob(ConfigFile.read(configPath(arguments), System.getenv()), NodeRole.CLUSTER);
        } catch (ConfigException | IOException e) {
            // Flink prints this kind as one line, and buries any other in stack traces.
            throw new ProgramParametrizationException(FailureText.of(e));
        }
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
        job.addTo(flink);
        flink.execute("weir");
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
