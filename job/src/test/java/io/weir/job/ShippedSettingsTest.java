package io.weir.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The files of {@code deploy/}, as far as they can be checked with no Docker or Kubernetes. */
class ShippedSettingsTest {
    private static final Path DEPLOY = Path.of(System.getProperty("weir.root"), "deploy");
    private static final String COMPOSE = "compose/compose.yaml";
    private static final String KUBERNETES = "kubernetes/weir.yaml";
    private static final Pattern MEMORY = Pattern.compile("(taskmanager\\.memory\\.\\S+): \\D*(\\d+[mg])");
    private static final int DRAIN_SECONDS = 10;

    @ParameterizedTest
    @ValueSource(strings = {COMPOSE, KUBERNETES, "local-cluster"})
    void aTaskManagerHasHeapForWeirAndManagedMemoryForBatchQueries(String file) throws IOException {
        Configuration settings = new Configuration();
        MEMORY.matcher(read(file)).results().forEach(line -> settings.setString(line.group(1), line.group(2)));
        if (file.equals(KUBERNETES)) {
            String pod = kubernetes("FlinkDeployment")
                    .requiredAt("/taskManager/resource/memory")
                    .asText();
            settings.setString("taskmanager.memory.process.size", pod);
        }

        TaskExecutorProcessSpec sizes = TaskExecutorProcessUtils.processSpecFromConfig(settings);

        assertThat(sizes.getManagedMemorySize().getMebiBytes()).isEqualTo(256);
        assertThat(sizes.getJvmHeapMemorySize().getMebiBytes()).isGreaterThanOrEqualTo(512);
    }

    @Test
    void theOperatorRestartsAFailedJob() throws IOException {
        JsonNode settings = kubernetes("FlinkDeployment").required("flinkConfiguration");

        assertThat(settings.path("kubernetes.operator.job.restart.failed").textValue())
                .isEqualTo("true");
    }

    @Test
    void anAgentHasTimeToLeaveTheServiceAndThenToDrain() throws IOException {
        JsonNode pod = kubernetes("Deployment").requiredAt("/template/spec");
        JsonNode preStop = pod.requiredAt("/containers/0/lifecycle/preStop/exec/command");

        assertThat(preStop.get(0).asText()).isEqualTo("sleep");
        assertThat(pod.path("terminationGracePeriodSeconds").asInt())
                .isGreaterThan(preStop.get(1).asInt() + DRAIN_SECONDS);
    }

    @Test
    void everyPartOfComposeUsesTheStoreThatItStarts() throws IOException {
        JsonNode compose = documents(COMPOSE).get(0);
        JsonNode store = compose.requiredAt("/services/s3");

        assertThat(store.path("image").asText()).startsWith("chrislusf/seaweedfs:");
        assertThat(store.required("healthcheck").toString()).contains("s3.bucket.create -name lake");
        assertThat(store.requiredAt("/environment/AWS_ACCESS_KEY_ID"))
                .isEqualTo(compose.at("/x-weir/environment/S3_KEY"));
        assertThat(store.requiredAt("/environment/AWS_SECRET_ACCESS_KEY"))
                .isEqualTo(compose.at("/x-weir/environment/S3_SECRET"));
        for (String file : List.of(COMPOSE, "compose/weir.yaml", "compose/trino.properties")) {
            assertThat(read(file)).as(file).contains("http://s3:8333");
        }
    }

    private static JsonNode kubernetes(String kind) throws IOException {
        return documents(KUBERNETES).stream()
                .filter(document -> document.path("kind").asText().equals(kind))
                .findFirst()
                .orElseThrow()
                .required("spec");
    }

    private static List<JsonNode> documents(String file) throws IOException {
        List<JsonNode> documents = new ArrayList<>();
        for (Object document : new Load(LoadSettings.builder().build()).loadAllFromString(read(file))) {
            documents.add(new ObjectMapper().valueToTree(document));
        }
        return documents;
    }

    private static String read(String file) throws IOException {
        return Files.readString(DEPLOY.resolve(file));
    }
}
