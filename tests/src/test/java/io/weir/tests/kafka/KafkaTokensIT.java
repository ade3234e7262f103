package io.weir.tests.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.tests.support.Certificate;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class KafkaTokensIT {
    private static final String TOKENS = """
            topics: {orders: {format: bytes}, private: {format: bytes}}
            auth:
              tokens:
                - {token: secret-of-all, publish: "*", subscribe: "*", admin: "*"}
                - {token: secret-of-writer, publish: [orders]}
                - {token: secret-of-reader, subscribe: [orders]}
            """;

    @Test
    void aTokenHasTheSameRightsOverSaslAndTls(@TempDir Path folder) throws Exception {
        Certificate tls = Certificate.create(folder);
        try (WeirProcess weir =
                new WeirProcess(folder, "run", TOKENS + tls.yaml()).withKafka().start()) {
            KafkaClients writer = KafkaClients.secure(weir.kafka(), "secret-of-writer", tls);
            KafkaClients reader = KafkaClients.secure(weir.kafka(), "secret-of-reader", tls);
            try (KafkaProducer<String, String> producer = writer.producer();
                    KafkaProducer<String, String> forbidden = reader.producer("enable.idempotence", "false");
                    KafkaConsumer<String, String> member = KafkaClients.secure(weir.kafka(), "secret-of-all", tls)
                            .consumer("group.id", "closed");
                    KafkaConsumer<String, String> intruder = reader.consumer("group.id", "closed");
                    Admin narrow = reader.admin();
                    Admin stranger = KafkaClients.secure(weir.kafka(), "secret-of-nobody", tls)
                            .admin()) {
                producer.send(new ProducerRecord<>("orders", "one")).get();
                assertThat(reader.values("orders")).containsExactly("one");
                assertThat(narrow.listTopics().names().get()).containsExactly("orders");
                assertThatThrownBy(() -> producer.send(new ProducerRecord<>("private", "x"))
                                .get())
                        .hasCauseInstanceOf(TopicAuthorizationException.class);
                assertThatThrownBy(() -> forbidden
                                .send(new ProducerRecord<>("orders", "x"))
                                .get())
                        .hasCauseInstanceOf(TopicAuthorizationException.class);
                assertThatThrownBy(() -> writer.values("orders")).isInstanceOf(TopicAuthorizationException.class);
                assertThatThrownBy(() ->
                                narrow.deleteTopics(List.of("orders")).all().get())
                        .hasCauseInstanceOf(TopicAuthorizationException.class);
                assertThatThrownBy(() -> stranger.listTopics().names().get())
                        .hasCauseInstanceOf(SaslAuthenticationException.class);
                assertThatThrownBy(() ->
                                intruder.commitSync(Map.of(new TopicPartition("private", 0), new OffsetAndMetadata(1))))
                        .isInstanceOf(TopicAuthorizationException.class);

                member.subscribe(List.of("private"));
                Wait.until(
                        "it has joined",
                        () -> member.poll(Duration.ofMillis(50)) != null
                                && !member.assignment().isEmpty());
                intruder.subscribe(List.of("orders"));
                assertThatThrownBy(() -> intruder.poll(Duration.ofMinutes(1)))
                        .isInstanceOf(GroupAuthorizationException.class);
                assertThat(narrow.listGroups().all().get()).isEmpty();
            }
            KafkaProgramsIT.confluent(
                    folder,
                    "python",
                    "bootstrap.servers=" + weir.kafka(),
                    "security.protocol=SASL_SSL",
                    "sasl.mechanism=PLAIN",
                    "sasl.username=any",
                    "sasl.password=secret-of-all",
                    "ssl.ca.location=" + tls.certificate());
            assertThat(weir.log() + weir.err()).doesNotContain("secret-of");
        }
    }

    @Test
    void aConnectionMustLogInFirstAndEndsWithItsToken(@TempDir Path folder) throws Exception {
        try (WeirProcess weir =
                        new WeirProcess(folder, "run", TOKENS).withKafka().start();
                RawConnection large = new RawConnection(weir.kafka());
                RawConnection early = new RawConnection(weir.kafka());
                RawConnection old = new RawConnection(weir.kafka())) {
            large.write(ByteBuffer.allocate(4).putInt(100_000).array());
            early.send(new MetadataRequestData(), 12);
            old.call(new SaslHandshakeRequestData().setMechanism("PLAIN"), 0);
            old.write(ByteBuffer.allocate(25)
                    .putInt(21)
                    .put("\0any\0secret-of-writer".getBytes(UTF_8))
                    .array());

            assertThat(large.isClosedByPeer()).isTrue();
            assertThat(early.isClosedByPeer()).isTrue();
            assertThat(weir.log()).contains("100000 bytes, and may have 16384", "has not logged in with a token");
            assertThat(old.readFrame()).isEmpty();
            assertThat(old.append("orders", 0, Requests.idempotent(1, 0, 0, "a"))
                            .errorCode())
                    .isZero();

            weir.configure(TOKENS.replace("secret-of-writer", "secret-of-another"));
            weir.cli("", "apply", "-c", weir.config().toString(), "--token", "secret-of-all")
                    .success();
            assertThatThrownBy(() -> old.append("orders", 0, Requests.idempotent(1, 0, 1, "b")))
                    .isInstanceOf(IOException.class);
        }
    }
}
