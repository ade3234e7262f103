package io.weir.tests.delivery;

import static io.weir.tests.delivery.AgentClient.field;
import static io.weir.tests.delivery.AgentClient.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import io.weir.api.WeirClient;
import io.weir.api.seaweed.Agent;
import io.weir.api.seaweed.Schema;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeaweedIT {
    @TempDir
    static Path folder;

    private static WeirProcess weir;
    private static WeirClient client;
    private static AgentClient agent;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, """
                commit_interval: 2s
                topics:
                  ns.raw: {format: bytes}
                  ns.declared:
                    partitions: 1
                    schema: {total: "decimal(12,2)", at: timestamp, n: int, tags: "map<string,int>", extra: json}
                  ns.priced:
                    schema: {total: "decimal(12,2)"}
                """);
        client = weir.client();
        agent = new AgentClient(Agent.getDescriptor(), client.channel());
    }

    @AfterAll
    static void stop() throws Exception {
        client.close();
        weir.close();
    }

    @Test
    void everyTypeComesBackAndLandsTyped() throws Exception {
        roundTrip(agent, "own", 5000);
    }

    @Test
    @Tag("engines")
    void aClientOfTheRealAgentMovesMoreThanAnyWindowHolds() throws Exception {
        roundTrip(new AgentClient(descriptorsOfTheRealAgent(), client.channel()), "real", 100_000);
    }

    /** The agent runs alone, in a network namespace that has only a loopback interface. */
    private static FileDescriptor descriptorsOfTheRealAgent() throws Exception {
        Path set = folder.resolve("agent.protoset");
        String script = """
                ip link set lo up
                "$1" mq.agent -ip=127.0.0.1 -port=16777 -broker=127.0.0.1:17777 &
                trap "kill $!" EXIT
                for try in $(seq 100); do
                  sleep 0.5
                  "$2" -plaintext -protoset-out "$3" 127.0.0.1:16777 describe messaging_pb.SeaweedMessagingAgent && exit
                done
                exit 1
                """;
        Cli.run(new ProcessBuilder(
                                "unshare",
                                "--user",
                                "--map-root-user",
                                "--net",
                                "bash",
                                "-ec",
                                script,
                                "bash",
                                Minio.engine("seaweedfs").resolve("bin/weed").toString(),
                                Minio.engine("grpc").resolve("bin/grpcurl").toString(),
                                set.toString())
                        .directory(folder.toFile()))
                .success();
        Map<String, FileDescriptor> files = new HashMap<>();
        FileDescriptor last = null;
        for (FileDescriptorProto file :
                FileDescriptorSet.parseFrom(Files.readAllBytes(set)).getFileList()) {
            last = FileDescriptor.buildFrom(
                    file, file.getDependencyList().stream().map(files::get).toArray(FileDescriptor[]::new));
            files.put(file.getName(), last);
        }
        return last;
    }

    /** The publisher never reads a response, and the subscriber never sends an ack. */
    private static void roundTrip(AgentClient agent, String topic, int count) throws Exception {
        Message common = agent.request("PublishRecord", "value {" + AgentClient.EVERY_VALUE + "}");
        IntFunction<Message> record = number -> {
            try {
                Message own = agent.request(
                        "PublishRecord",
                        "key: '" + number % 10 + "' value {fields {key: 'a_int64' value {int64_value: "
                                + (Long.MAX_VALUE - number) + "}}}");
                return own.toBuilder().mergeFrom(common).build();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        AgentClient.Call publisher = agent.publish(topic, AgentClient.EVERY_TYPE);
        for (int number = 0; number < count; number++) {
            publisher.send(record.apply(number));
        }
        publisher.halfClose();

        AgentClient.Call subscriber = agent.subscribe(topic, "consumer_group: 'g' sliding_window_size: 1");
        int[] next = IntStream.range(0, 10).toArray();
        for (int received = 0; received < count; received++) {
            Message response = subscriber.next();
            int key = Integer.parseInt(((ByteString) get(response, "key")).toStringUtf8());
            assertThat(get(response, "value")).isEqualTo(get(record.apply(next[key]), "value"));
            next[key] += 10;
        }
        assertThat(subscriber.finish()).isEmpty();

        client.awaitCommit("ns." + topic);
        String table = DuckDb.glob(weir.lake().resolve("topics/ns." + topic + "/views/records"));
        assertThat(DuckDb.query("select column_name || ' ' || column_type from (describe from " + table
                        + ") where column_name like 'a%'"))
                .containsExactly(
                        "a_bool BOOLEAN",
                        "a_int32 INTEGER",
                        "a_int64 BIGINT",
                        "a_float FLOAT",
                        "a_double DOUBLE",
                        "a_bytes BLOB",
                        "a_string VARCHAR",
                        "a_timestamp TIMESTAMP WITH TIME ZONE",
                        "a_date DATE",
                        "a_decimal DECIMAL(38,18)",
                        "a_time TIME",
                        "a_list DECIMAL(38,18)[]",
                        "a_record STRUCT(\"at\" TIMESTAMP WITH TIME ZONE)");
        assertThat(DuckDb.query(
                        "select count(*) || ' ' || count(distinct a_int64) || ' ' || max(a_int64) from " + table + """
                 where a_bool and a_int32 = -2147483648 and a_float = 0.1::float and a_double = -1.5e300
                and a_bytes = '\\x00\\xFF'::blob and a_string = 'Zürich' || chr(10) and epoch_us(a_timestamp) = -1
                and a_date = '2026-03-01' and a_decimal = -123.40 and a_time = '23:59:59.999999'
                and a_list[1] = 0.000000000000000001 and len(a_list) = 2 and epoch_us(a_record."at") = 60000000
                """))
                .containsExactly(count + " " + count + " " + Long.MAX_VALUE);
    }

    private static String value(String name, String value) {
        return "fields {key: '" + name + "' value {" + value + "}}";
    }

    private static void assertRecord(Message response, String fields) throws IOException {
        assertThat(Schema.RecordValue.parseFrom(((Message) get(response, "value")).toByteString()))
                .isEqualTo(TextFormat.parse(fields, Schema.RecordValue.class));
    }

    @Test
    void valuesThatJsonHasNoWordForSurvive() throws Exception {
        List<String> records = List.of(
                value("a_float", "float_value: nan") + value("a_double", "double_value: -inf"),
                value("a_float", "float_value: 7.038531e-26") + value("a_double", "double_value: -0.0"),
                value("a_float", "float_value: 1.4e-45") + value("a_double", "double_value: 4.9e-324"),
                value("a_decimal", "decimal_value {value: '\\005' precision: 1 scale: -3}")
                        + value("a_time", "time_value {}"),
                value("a_timestamp", "timestamp_value {timestamp_micros: -62135596800000000}")
                        + value("a_list", "list_value {}"),
                value("a_bytes", "bytes_value: ''") + value("a_string", "") + value("unnamed", "string_value: 'kept'"),
                "");
        AgentClient.Call publisher = agent.publish("odd", AgentClient.EVERY_TYPE);
        for (String record : records) {
            publisher.send("key: 'k' value {" + record + "}");
        }
        assertThat(publisher.finish())
                .allMatch(response -> get(response, "error").equals(""));

        AgentClient.Call subscriber = agent.subscribe("odd", "");
        for (String record : records) {
            assertRecord(subscriber.next(), record);
        }
    }

    @Test
    void aBadRecordIsReportedAndTheOthersAreKept() throws Exception {
        Map<String, String> problems = Map.of(
                value("a_string", "bytes_value: 'x'"), "a_string: expected string, found bytes_value",
                value("a_record", "record_value {" + value("at", "int64_value: 1") + "}"),
                        "a_record.at: expected timestamp, found int64_value",
                value("a_time", "time_value {time_micros: -1}"), "a_time: is not a time of day",
                value("a_int32", "int64_value: 2147483648"), "a_int32: 2147483648 is out of range for int",
                value("a_decimal", "decimal_value {value: '\\001' scale: 19}"),
                        "a_decimal: 1E-19 has more decimal places");
        for (Map.Entry<String, String> problem : problems.entrySet()) {
            List<Message> responses = agent.publish("bad", AgentClient.EVERY_TYPE)
                    .send("key: 'k' value {}")
                    .send("value {" + problem.getKey() + "}")
                    .send("key: 'k' value {}")
                    .finish();

            assertThat(responses.stream()
                            .map(response -> (String) get(response, "error"))
                            .collect(Collectors.joining()))
                    .startsWith("record 2 was rejected: " + problem.getValue());
            assertThat(get(responses.get(responses.size() - 1), "ack_sequence")).isEqualTo(3L);
        }
        assertThat(weir.cli("", "subscribe", "ns.bad", "--from", "earliest", "--max", "10")
                        .success())
                .isEqualTo("{}\n".repeat(10));
        assertThat(weir.err()).contains("topic ns.bad, from a SeaweedMQ publisher");
    }

    @Test
    void aTypeMayOnlyGainFieldsAndSubscribersFollow() throws Exception {
        AgentClient.Call subscriber = agent.subscribe("growing", "consumer_group: 'g'");
        agent.publish("growing", field("a", "INT32"))
                .send("value {" + value("a", "int32_value: 1") + "}")
                .finish();
        assertRecord(subscriber.next(), value("a", "int32_value: 1"));

        agent.publish("growing", field("a", "INT32") + field("b", "DATE"))
                .send("value {" + value("b", "date_value {}") + "}")
                .finish();
        assertRecord(subscriber.next(), value("b", "date_value {}"));

        assertThat(get(agent.startSession("growing", field("a", "INT64") + field("b", "DATE")), "error"))
                .asString()
                .contains("changed from int to long");
        assertThat(get(agent.startSession("growing", field("a", "INT32")), "error"))
                .asString()
                .contains("field b was removed");
        assertThat(get(agent.startSession("priced", field("total", "DECIMAL")), "error"))
                .isEqualTo("");
        assertThat(get(agent.startSession("raw", field("a", "INT32")), "error"))
                .asString()
                .contains("format bytes");
        assertThat(get(agent.startSession("../x", ""), "error")).asString().contains("not a topic name");
        assertThatThrownBy(() -> agent.subscribe("raw", "").next()).hasMessageContaining("format bytes");
        assertThatThrownBy(() ->
                        agent.new Call("PublishRecord").send("session_id: 4").next())
                .hasMessageContaining("no publish session 4");
    }

    @Test
    void readsWhatWeirsOwnPublishersSent() throws Exception {
        weir.cli(
                        "{\"total\":\"1.5\",\"at\":\"1970-01-01T01:00:01+01:00\",\"n\":\"7\",\"tags\":{\"x\":1},\"extra\":[1.10]}",
                        "publish",
                        "ns.declared")
                .success();

        assertRecord(
                agent.subscribe("declared", "").next(),
                value("total", "decimal_value {value: '\\000\\226' precision: 12 scale: 2}")
                        + value("at", "timestamp_value {timestamp_micros: 1000000 is_utc: true}")
                        + value("n", "int32_value: 7")
                        + value("tags", "record_value {" + value("x", "int32_value: 1") + "}")
                        + value("extra", "string_value: '[1.10]'"));
    }

    @Test
    void offsetTypesResumeOrMoveTheGroup() throws Exception {
        for (int record = 0; record < 3; record++) {
            agent.publish("moved", "").send("key: 'k' value {}").finish();
        }
        AgentClient.Call first = agent.subscribe("moved", "consumer_group: 'g'");
        first.next();
        Message second = first.next();
        first.next();
        first.finish();
        agent.publish("moved", "").send("key: 'k' value {}").finish();

        assertThat(firstOffset("offset_type: RESUME_OR_EARLIEST")).isEqualTo(3L);
        assertThat(firstOffset("offset_type: RESET_TO_EARLIEST")).isEqualTo(0L);
        assertThat(firstOffset("offset_type: EXACT_TS_NS offset_ts_ns: " + get(second, "ts_ns")))
                .isEqualTo(1L);
        int partition = new MessageSlices()
                .set("k".getBytes(UTF_8), new byte[0], new byte[0])
                .partitionOfKey(2);
        assertThat(firstOffset(
                        "offset_type: EXACT_OFFSET partition_offsets {start_offset: 2 partition {ring_size: 2520 range_start: "
                                + 1260 * partition + "}}"))
                .isEqualTo(2L);
    }

    private static Object firstOffset(String settings) throws Exception {
        AgentClient.Call subscriber = agent.subscribe("moved", "consumer_group: 'g' " + settings);
        Object offset = get(subscriber.next(), "offset");
        subscriber.finish();
        return offset;
    }
}
