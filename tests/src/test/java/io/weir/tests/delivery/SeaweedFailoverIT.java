package io.weir.tests.delivery;

import static io.weir.tests.delivery.AgentClient.field;
import static io.weir.tests.delivery.AgentClient.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import io.weir.api.WeirClient;
import io.weir.api.seaweed.Agent;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It needs no other program, but starts too many processes for the ordinary run. */
@Tag("engines")
class SeaweedFailoverIT {
    private static final int RECORDS = 10_000;

    @TempDir
    Path folder;

    @Test
    void clientsOfAnAgentKeepTheirStreamsAndRightsThroughAKill() throws Exception {
        String yaml = "lake: " + folder.resolve("lake") + """

                auth:
                  tokens:
                    - {token: only-the-topic-ns-t-0123456789, publish: [ns.t], subscribe: [ns.t]}
                """;
        try (WeirProcess job = WeirProcess.run(folder.resolve("job"), yaml);
                WeirProcess door = new WeirProcess(folder.resolve("door"), "agent", yaml).start();
                WeirClient client = WeirClient.builder(door.server())
                        .token("only-the-topic-ns-t-0123456789")
                        .build()) {
            AgentClient agent = new AgentClient(Agent.getDescriptor(), client.channel());
            assertThatThrownBy(() -> agent.startSession("other", "")).hasMessageContaining("PERMISSION_DENIED");
            assertThatThrownBy(() -> agent.subscribe("other", "").next()).hasMessageContaining("PERMISSION_DENIED");
            assertThat(folder.resolve("lake/_weir/topics/ns.other")).doesNotExist();

            AgentClient.Call publisher = agent.publish("t", field("n", "INT32"));
            AgentClient.Call subscriber = agent.subscribe("t", "");
            publish(publisher, 0, 1);
            assertThat(get(subscriber.next(), "offset")).isEqualTo(0L);
            publish(publisher, 1, RECORDS / 2);
            job.kill();
            job.start();
            publish(publisher, RECORDS / 2, RECORDS);

            List<Message> acks = publisher.finish();
            assertThat(acks.get(acks.size() - 1))
                    .returns((long) RECORDS, ack -> get(ack, "ack_sequence"))
                    .returns(RECORDS - 1L, ack -> get(ack, "last_offset"));
            for (int number = 1; number < RECORDS; number++) {
                assertThat(get(subscriber.next(), "value"))
                        .isEqualTo(get(agent.request("PublishRecord", record(number)), "value"));
            }
            assertThat(subscriber.finish()).isEmpty();
        }
    }

    private static void publish(AgentClient.Call publisher, int from, int to) throws Exception {
        for (int number = from; number < to; number++) {
            publisher.send(record(number));
        }
    }

    private static String record(int number) {
        return "key: 'k' value {fields {key: 'n' value {int32_value: " + number + "}}}";
    }
}
