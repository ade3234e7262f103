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
import org.apache.flink.configuration.HighAvailabilityOptions;
import org.apache.flink.configuration.PipelineOptionsInternal;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The main class of the job's jar, for {@code flink run} and application mode. */
public final class ClusterJob {
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private ClusterJob() {}

    public static void main(String[] arguments) throws Exception {
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
        // In application mode, this method runs again whenever a job manager starts, though the job may be an old one.
        boolean mayBeRecovered =
                !flink.getConfiguration().get(HighAvailabilityOptions.HA_MODE).equalsIgnoreCase("none")
                        && flink.getConfiguration()
                                .getOptional(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID)
                                .isPresent();
        WeirJob job;
        try {
            job = check(ConfigFile.read(configPath(arguments), System.getenv()), mayBeRecovered);
        } catch (ConfigException | IOException e) {
            // Flink prints this kind as one line, and buries any other in stack traces.
            throw new ProgramParametrizationException(FailureText.of(e));
        }
        job.addTo(flink);
        flink.execute("weir");
    }

    /** No restart strategy covers this method: in application mode, a failure here leaves the job failed for good. */
    static WeirJob check(ConfigFile file, boolean mayBeRecovered) throws IOException, InterruptedException {
        while (true) {
            try {
                return new WeirJob(file, NodeRole.CLUSTER, mayBeRecovered);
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
