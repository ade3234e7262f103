package io.weir.job.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.lake.Limits;
import io.weir.lake.store.S3Settings;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.server.auth.AuthSettings;
import io.weir.server.kafka.KafkaSettings;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.TlsSettings;
import io.weir.views.yaml.ConfigException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    private static final Map<String, String> ENVIRONMENT = Map.of("SECRET", "hunter2\n", "HOME", "/home/ann");

    @TempDir
    Path folder;

    @Test
    void onlyTheLakeIsNeeded() throws IOException {
        assertThat(load("lake: data/../lake"))
                .isEqualTo(new Config(
                        new StoreLocation.Folder(folder.resolve("lake").toString()),
                        new HostPort("127.0.0.1", 16777),
                        new HostPort("127.0.0.1", 16778),
                        null,
                        AuthSettings.NONE,
                        null,
                        List.of(),
                        Duration.ofSeconds(60),
                        Duration.ofHours(24),
                        1,
                        2,
                        true,
                        Limits.DEFAULTS,
                        Compaction.DEFAULT,
                        null,
                        List.of()));
    }

    @Test
    void everyKeyReachesItsField() throws Exception {
        Files.writeString(folder.resolve("c.pem"), "-----BEGIN CERTIFICATE-----");
        Files.writeString(folder.resolve("k.pem"), "-----BEGIN PRIVATE KEY-----hunter2");
        Config config = load("""
                lake: s3://bucket/a/b/
                s3: {endpoint: "http://127.0.0.1:9000", region: r, access_key: hunter1, secret_key: "${SECRET}"}
                listen: {grpc: "[::]:1", http: 2, kafka: 3}
                kafka: {advertise: "weir.example.com:4"}
                http: {allowed_origins: ["https://Shop.example.com:443/", "http://localhost:3000"]}
                commit_interval: 1m30s
                resend_window: 2d
                parallelism: {ingest: 3, write: 4}
                create_topics: no
                auth:
                  tokens:
                    - {token: "${SECRET}", publish: [orders], subscribe: "*"}
                tls: {certificate: c.pem, key: k.pem}
                limits: {message: 1, request: 2, request_messages: 3, json_depth: 4, topics: 5, log: 6, producers: 7, segment: 8}
                topics:
                  orders: {partitions: 9, key: $.id, outputs: [raw]}
                  NO: {format: bytes, outputs: []}
                  plain:
                """);
        JsonNode none = TopicDefinition.defaults("any").tables();
        assertThat(config)
                .isEqualTo(new Config(
                        new StoreLocation.Bucket(
                                "bucket",
                                "a/b",
                                new S3Settings("http://127.0.0.1:9000", "r", true, "hunter1", "hunter2", null)),
                        new HostPort("::", 1),
                        new HostPort("127.0.0.1", 2),
                        new KafkaSettings(new HostPort("127.0.0.1", 3), new HostPort("weir.example.com", 4)),
                        new AuthSettings(
                                List.of(AuthSettings.Token.of("hunter2", Set.of("orders"), Set.of("*"), Set.of()))),
                        new TlsSettings(
                                "-----BEGIN CERTIFICATE-----",
                                "-----BEGIN PRIVATE KEY-----hunter2",
                                folder.resolve("c.pem").toString(),
                                folder.resolve("k.pem").toString()),
                        List.of("https://shop.example.com", "http://localhost:3000"),
                        Duration.ofSeconds(90),
                        Duration.ofDays(2),
                        3,
                        4,
                        false,
                        new Limits(1, 2, 3, 4, 5, 6, 7, 8),
                        Compaction.DEFAULT,
                        null,
                        List.of(
                                new TopicDefinition("orders", 0, 9, PayloadFormat.JSON, "$.id", false, true, none),
                                new TopicDefinition("NO", 0, 4, PayloadFormat.BYTES, null, false, false, none),
                                TopicDefinition.defaults("plain"))));
        assertThat(config + " " + ((StoreLocation.Bucket) config.lake()).settings())
                .doesNotContain("hunter");
        assertThat(serializedCopy(config)).isEqualTo(config);

        AuthSettings.Token token = config.auth().find("hunter2").orElseThrow();
        assertThat(List.of(token.mayPublish("orders"), token.mayPublish("NO"), token.maySubscribe("NO")))
                .containsExactly(true, false, true);
        assertThat(token.mayAdminister("orders")).isFalse();
        assertThat(config.auth().find("hunter")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"~/lake, /home/ann/lake", "file:///a b/c, /a b/c", "s3a://bucket, s3://bucket"})
    void theLakeIsTakenAsPeopleWriteIt(String written, String meant) throws IOException {
        assertThat(load("lake: " + written).lake()).hasToString(meant);
    }

    @Test
    void theLimitThatIsLeftOutMakesWay() throws IOException {
        assertThat(load("lake: l\nlimits: {request: 1MiB}").limits().messageBytes())
                .isEqualTo(1 << 20);
        assertThat(load("lake: l\nlimits: {message: 100MiB}").limits().requestBytes())
                .isEqualTo(200 << 20);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"listen: {grpc: 'localhost:0', http: '[::1]:0'}", "listen: {http: '0.0.0.0:1'}\nauth: none"})
    void loopbackOrAnExplicitChoiceNeedsNoTokens(String yaml) throws IOException {
        assertThat(load("lake: l\n" + yaml).auth().isOpen()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            commit_intervall: 1s                         | did you mean "commit_interval"?
            commit_interval:\u00a01s                     | a no-break space
            commit_interval: 60                          | a duration with its unit
            commit_interval: 1ms                         | must be from 10ms to 24h
            parallelism: {write: 0}                      | write: expected a whole number from 1 to 1024
            listen: {grpc: "0.0.0.0:1"}                  | write "auth: none"
            listen: {http: "127.0.0.1.example:1"}        | write "auth: none"
            listen: {grpc: "localhost"}                  | expected host:port
            listen: {grpc: 70000}                        | up to 65535
            listen: {grpc: 16778}                        | need a port each
            auth:                                        | expected "none"
            auth: hunter2                                | expected "none"
            auth: {tokens: []}                           | the list of tokens is empty
            auth: {tokens: [hunter2]}                    | expected keys with values
            auth: {tokens: [{token: hunter2}]}           | has no rights
            auth: {tokens: [{token: "", admin: a}]}      | not empty
            auth: {tokens: [{token: hunter2 x, admin: a}]} | no spaces
            auth: {tokens: [{token: "${UNSET}", admin: a}]} | UNSET is not set
            auth: {tokens: [{token: t, admin: "a*"}]}    | "a*" is not a topic name
            auth: {tokens: [{token: hunter2, admin: a}, {token: "${SECRET}", admin: b}]} | the same as the one at
            tls: {certificate: gone.pem, key: k}         | gone.pem: no such file
            tls: {certificate: weir.yaml, key: k}        | does not hold a certificate
            s3: {secret_key: hunter2}                    | give both access_key and secret_key
            s3: {endpoint: "http://u:hunter2@127.0.0.1"} | no user or password
            s3: {endpoint: "localhost:9000"}             | expected a URL
            limits: {message: 1GiB}                      | at most 256MiB
            limits: {message: 2MiB, request: 1MiB}       | message is larger than request
            limits: {message: 2MiB, log: 1MiB}           | log is smaller than message
            topics: {../x: {}}                           | is not a topic name
            topics: {a-b: {}, A.b: {}}                   | both are a_b in SQL
            topics: {a: {partitions: 0}}                 | topic a: partitions: expected a whole number
            topics: {a: {outputs: [parquet]}}            | expected one of segments, raw
            topics: {a: {key: "$.a[*]"}}                 | no wildcard
            topics: {a: {format: bytes, key: $.id}}      | "key" needs JSON payloads
            topics: {a: {retention: {raw: 1ms}}}         | must be at least 1s
            topics: {a: {retention: {view: 1d}}}         | did you mean
            topics: {a: {schema: {id: strng}}}           | did you mean "string"?
            """)
    void aMistakeIsRefusedAtItsLineAndShowsNoSecret(String line, String problem) {
        assertThatThrownBy(() -> load("lake: l\n" + line))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith(folder.resolve("weir.yaml") + ":2: ")
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            commit_interval: 1s             | the key "lake" is missing
            lake: ~                         | expected a folder
            lake: weir.yaml                 | is a file
            lake: gs://bucket               | a URL of kind gs
            lake: s3://key:hunter2@bucket/x | expected s3://bucket/prefix
            lake: s3://bucket/a/..          | expected s3://bucket/prefix
            """)
    void aBadLakeIsRefused(String yaml, String problem) {
        assertThatThrownBy(() -> load(yaml))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void moreTopicsThanTheLimitAreRefused() {
        assertThatThrownBy(() -> load("lake: l\nlimits: {topics: 1}\ntopics:\n  a:\n  b:"))
                .hasMessageEndingWith("weir.yaml:5: there are more than 1 topics, which is limits.topics");
    }

    @Test
    void aLaterRefusalGetsTheTopicsLine() throws IOException {
        Path file = Files.writeString(folder.resolve("weir.yaml"), "lake: l\ntopics:\n  a:\n  b:\n    partitions: 2");
        assertThat(ConfigFile.read(file, Map.of()).error("b", "topic b has 4 partitions"))
                .hasMessage(file + ":4: topic b has 4 partitions");
    }

    private Config load(String yaml) throws IOException {
        return ConfigFile.load(Files.writeString(folder.resolve("weir.yaml"), yaml), ENVIRONMENT);
    }

    private static Object serializedCopy(Config config) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(config);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
}
