package io.weir.sql;

import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;

/** One Flink on 127.0.0.1 for all the queries of a test class, which would otherwise each start their own. */
public final class TestCluster {
    private TestCluster() {}

    public static MiniClusterExtension extension() {
        Configuration settings = new Configuration();
        for (String key : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            settings.setString(key, "127.0.0.1");
        }
        settings.setString("taskmanager.memory.managed.size", "1g");
        return new MiniClusterExtension(new MiniClusterResourceConfiguration.Builder()
                .setConfiguration(settings)
                .setNumberSlotsPerTaskManager(2)
                .build());
    }
}
