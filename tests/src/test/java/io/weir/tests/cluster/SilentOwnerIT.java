package io.weir.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.run.NodeAddress;
import io.weir.lake.run.Runs;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.WeirProcess;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It needs no engine, but it waits out a time-out, which the quick tests have no time for. */
@Tag("engines")
class SilentOwnerIT {
    @Test
    void anAgentGivesUpOnAnOwnerThatAcceptsConnectionsAndNeverSpeaks(@TempDir Path folder) throws Exception {
        try (ServerSocket frozen = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                WeirProcess agent = new WeirProcess(folder, "agent", "").start()) {
            Runs runs = new Runs(new FolderStore(agent.lake()));
            runs.join(runs.next("frozen", Instant.now()));
            new NodeAddress("frozen", "127.0.0.1", frozen.getLocalPort()).saveAsEntrance(new FolderStore(agent.lake()));

            HttpResponse<String> answer = agent.post("orders", "{}");

            assertThat(answer.statusCode()).isEqualTo(503);
            assertThat(answer.body()).contains("cannot reach the owner of topic orders");
        }
    }
}
