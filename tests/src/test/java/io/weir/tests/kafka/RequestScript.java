package io.weir.tests.kafka;

import static io.weir.tests.kafka.Requests.commit;
import static io.weir.tests.kafka.Requests.committed;
import static io.weir.tests.kafka.Requests.configs;
import static io.weir.tests.kafka.Requests.create;
import static io.weir.tests.kafka.Requests.deleteOffset;
import static io.weir.tests.kafka.Requests.describe;
import static io.weir.tests.kafka.Requests.fetch;
import static io.weir.tests.kafka.Requests.heartbeat;
import static io.weir.tests.kafka.Requests.idempotent;
import static io.weir.tests.kafka.Requests.join;
import static io.weir.tests.kafka.Requests.leave;
import static io.weir.tests.kafka.Requests.listOffsets;
import static io.weir.tests.kafka.Requests.metadata;
import static io.weir.tests.kafka.Requests.produce;
import static io.weir.tests.kafka.Requests.sync;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Wait;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.FetchResponse;

/** One script of requests, and a broker's answers by step. Ids, addresses, wordings, and fields that are unused here are left out. */
final class RequestScript {
    private static final String T = "script";
    private static final String G = "group";

    private final Map<String, String> answers = new LinkedHashMap<>();
    private final String address;
    private final RawConnection one;
    private final RawConnection two;

    private RequestScript(String address, RawConnection one, RawConnection two) {
        this.address = address;
        this.one = one;
        this.two = two;
    }

    static Map<String, String> run(String address) throws Exception {
        try (RawConnection one = new RawConnection(address);
                RawConnection two = new RawConnection(address)) {
            RequestScript script = new RequestScript(address, one, two);
            script.topics();
            script.records();
            script.idempotence();
            script.reads();
            script.offsets();
            script.dynamicMembers();
            script.staticMembers();
            script.deletions();
            return script.answers;
        }
    }

    private <A extends ApiMessage> A step(String name, ApiMessage request, int version) throws IOException {
        return note(name, one.<A>call(request, version));
    }

    private <A extends ApiMessage> A note(String name, A answer) {
        String text = answer.toString()
                .replaceAll("(?i)(errorMessage|host|clusterId)=('.*?'(?=, \\w+=|\\)[],])|null)", "")
                .replaceAll("logAppendTimeMs=-?\\d+|abortedTransactions=(null|\\[])", "")
                .replaceAll("(?i)(port|topicId|leaderEpoch|producerId)=[\\w-]+", "")
                .replaceAll("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}", "ID")
                .replaceAll("records=(MemoryRecords\\(.*?\\]\\)|null)", "");
        if (answer instanceof FetchResponseData fetched) {
            for (FetchResponseData.PartitionData part : fetched.responses().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .toList()) {
                for (var record : FetchResponse.recordsOrFail(part).records()) {
                    text += "\n"
                            + List.of(
                                    record.offset(),
                                    record.timestamp(),
                                    show(record.key()),
                                    show(record.value()),
                                    Stream.of(record.headers())
                                            .map(header -> header.key() + "=" + Arrays.toString(header.value()))
                                            .toList());
                }
            }
        }
        assertThat(answers.put(name, text)).isNull();
        return answer;
    }

    private static String show(ByteBuffer bytes) {
        return bytes == null ? "null" : UTF_8.decode(bytes).toString();
    }

    private void topics() throws Exception {
        step("create", create(T, 2, 1, "cleanup.policy", "compact,delete", "retention.ms", "-1"), 4);
        step("create again", create(T, 2, 1), 4);
        step("create with a bad name", create("a b", 1, 1), 4);
        step("create with no partitions", create("none", 0, 1), 4);
        step("create with no replicas", create("none", 1, 0), 4);
        step("create with an unknown setting", create("none", 1, 1, "colour", "red"), 4);
        step("create with a bad policy", create("none", 1, 1, "cleanup.policy", "tidy"), 4);
        step("create, only to validate", create("none", 1, 1).setValidateOnly(true), 4);
        step("create with three replicas", create("three", 1, 3), 4);
        step("create with the log's time", create("stamped", 1, 1, "message.timestamp.type", "LogAppendTime"), 4);
        step("create in another case", create("Script", 1, 1), 4);
        one.call(create("plain", 2, 1), 4);
        for (String topic : List.of(T, "plain")) {
            Wait.until(
                    "the topic has a leader",
                    () -> one.<ListOffsetsResponseData>call(listOffsets(topic, 1, -1), 6)
                                    .topics()
                                    .get(0)
                                    .partitions()
                                    .get(0)
                                    .errorCode()
                            == 0);
        }
        for (int version : List.of(0, 1, 4, 9, 12)) {
            MetadataResponseData answer = one.call(metadata(T, true), version);
            answer.topics()
                    .forEach(topic -> topic.partitions().sort(Comparator.comparingInt(part -> part.partitionIndex())));
            note("metadata " + version, answer);
        }
        step("metadata of no topic", metadata("none", false), 12);
        step("metadata of a bad name", metadata("a b", true), 12);
        step("metadata that creates", metadata("made", true), 12);
        for (String name : List.of("cleanup.policy", "retention.ms")) {
            var entry = one.<DescribeConfigsResponseData>call(configs(T, name), 4)
                    .results()
                    .get(0)
                    .configs()
                    .get(0);
            answers.put("setting " + name, entry.value() + " " + entry.configSource());
        }
        step("settings of no topic", configs("none"), 4);
    }

    private static MemoryRecords batch(Compression compression, long... timestamps) {
        Header[] headers = {
            new RecordHeader("z", new byte[] {-1, 0}),
            new RecordHeader("a", (byte[]) null),
            new RecordHeader("z", "é".getBytes(UTF_8)),
            new RecordHeader("weir-timestamp", new byte[] {'7'})
        };
        return MemoryRecords.withRecords(
                compression,
                LongStream.of(timestamps)
                        .mapToObj(time -> new SimpleRecord(
                                time,
                                time % 3 == 0 ? null : new byte[(int) (time % 3 - 1)],
                                time % 4 == 0 ? null : ("at " + time).getBytes(UTF_8),
                                time % 2 == 0 ? headers : new Header[0]))
                        .toArray(SimpleRecord[]::new));
    }

    private void records() throws IOException {
        int version = 3;
        for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
            step(
                    "produce " + codec,
                    produce(
                            "plain",
                            0,
                            batch(Compression.of(codec).build(), 5000 + version, 1000 + version, 9000 + version)),
                    version);
            version += 2;
        }
        step(
                "produce with no timestamp",
                produce("plain", 0, MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(new byte[1]))),
                9);
        step(
                "produce with one ack",
                produce("plain", 0, batch(Compression.NONE, 1)).setAcks((short) 1),
                9);
        one.send(produce("plain", 0, batch(Compression.NONE, 2)).setAcks((short) 0), 9);
        step(
                "produce with two acks",
                produce("plain", 0, batch(Compression.NONE, 3)).setAcks((short) 2),
                9);
        step("produce to no topic", produce("none", 0, batch(Compression.NONE, 3)), 9);
        step("produce to no partition", produce("plain", 7, batch(Compression.NONE, 3)), 9);
        MemoryRecords damaged = batch(Compression.NONE, 3);
        damaged.buffer().put(damaged.sizeInBytes() - 2, (byte) 77);
        step("produce with a wrong checksum", produce("plain", 0, damaged), 9);
        ByteBuffer single = batch(Compression.NONE, 3).buffer();
        step(
                "produce two batches",
                produce(
                        "plain",
                        0,
                        MemoryRecords.readableRecords(ByteBuffer.allocate(2 * single.remaining())
                                .put(single.duplicate())
                                .put(single)
                                .flip())),
                9);
        step("produce nothing", produce("plain", 0, MemoryRecords.EMPTY), 9);
        step("produce with no key to a compacted topic", produce(T, 1, batch(Compression.NONE, 3)), 7);
        step("produce far in the future", produce("made", 0, batch(Compression.NONE, 99_000_000_000_001L)), 7);
    }

    private void idempotence() throws Exception {
        InitProducerIdRequestData init = new InitProducerIdRequestData().setTransactionalId(null);
        Wait.until(
                "ids are given out",
                () -> one.<InitProducerIdResponseData>call(init, 4).errorCode() == 0);
        long id =
                this.<InitProducerIdResponseData>step("a producer id", init, 4).producerId();
        step("first sequence", produce("plain", 1, idempotent(id, 0, 0, "a", "b")), 9);
        step("next sequence", produce("plain", 1, idempotent(id, 0, 2, "c")), 9);
        step("a resend", produce("plain", 1, idempotent(id, 0, 0, "a", "b")), 9);
        step("a gap", produce("plain", 1, idempotent(id, 0, 9, "x")), 9);
        step("an overlap", produce("plain", 1, idempotent(id, 0, 1, "b", "c")), 9);
        step("other data under the same numbers", produce("plain", 1, idempotent(id, 0, 2, "C")), 9);
        step("a new epoch, not from 0", produce("plain", 1, idempotent(id, 1, 3, "x")), 9);
        step("a new epoch", produce("plain", 1, idempotent(id, 1, 0, "d")), 9);
        step("an old epoch", produce("plain", 1, idempotent(id, 0, 3, "x")), 9);
        step(
                "an unknown producer, not from 0",
                produce("plain", 1, idempotent(id + 1, 0, Integer.MAX_VALUE - 1, "e")),
                9);
        step("up to the highest sequence", produce("plain", 1, idempotent(id + 1, 0, Integer.MAX_VALUE, "f", "g")), 9);
        step("past it", produce("plain", 1, idempotent(id + 1, 0, 1, "h")), 9);
        step("a resend from before it", produce("plain", 1, idempotent(id + 1, 0, Integer.MAX_VALUE - 1, "e")), 9);
        step(
                "a coordinator of transactions",
                new FindCoordinatorRequestData().setKey("t").setKeyType((byte) 1),
                3);
    }

    private void reads() throws IOException {
        step("fetch", fetch("plain", 0, 0, 1 << 20), 12);
        step("fetch in an old version", fetch("plain", 1, 0, 1 << 20), 4);
        step("fetch what is committed", fetch("plain", 1, 3, 1 << 20).setIsolationLevel((byte) 1), 11);
        step("fetch more than the limit", fetch("plain", 1, 2, 1), 12);
        step("fetch from the middle of a batch", fetch("plain", 1, 1, 1 << 20), 12);
        step("fetch at the end", fetch("plain", 1, 8, 1 << 20).setMaxWaitMs(100), 12);
        step("fetch beyond the end", fetch("plain", 1, 9, 1 << 20), 12);
        step("fetch before the start", fetch("plain", 1, -5, 1 << 20), 12);
        step("fetch from no topic", fetch("none", 0, 0, 1 << 20), 12);
        step("fetch from no partition", fetch("plain", 7, 0, 1 << 20), 12);
        step(
                "fetch in an unknown session",
                fetch("plain", 1, 0, 1 << 20).setSessionId(7).setSessionEpoch(3),
                12);
        step("fetch to open a session", fetch("plain", 1, 7, 1 << 20).setSessionEpoch(0), 12);
        two.send(fetch("plain", 1, 8, 1 << 20).setMaxWaitMs(25_000), 12);
        one.call(produce("plain", 1, batch(Compression.NONE, 11)), 9);
        note("fetch that waits", two.receive());
        for (long time : new long[] {-2, -1, 0, 1004, 5004, 9004, 9011, 9012}) {
            step("offset at " + time, listOffsets("plain", 0, time), time % 2 == 0 ? 6 : 1);
        }
        step("offset in no topic", listOffsets("none", 0, -1), 6);
        step("offset in no partition", listOffsets("plain", 7, -1), 6);
    }

    private static OffsetCommitRequestData commitAs(String member, int generation) {
        return commit(G, "plain", 0, generation + 10, "").setMemberId(member).setGenerationIdOrMemberEpoch(generation);
    }

    private void offsets() throws Exception {
        Wait.until(
                "there is a coordinator",
                () -> one.<FindCoordinatorResponseData>call(new FindCoordinatorRequestData().setKey(G), 3)
                                        .errorCode()
                                == 0
                        && one.<OffsetFetchResponseData>call(committed(G, "plain"), 7)
                                        .errorCode()
                                == 0);
        step("find the coordinator", new FindCoordinatorRequestData().setKey(G), 0);
        step("find coordinators", new FindCoordinatorRequestData().setCoordinatorKeys(List.of(G, "simple")), 4);
        step("offsets of no group", committed("simple", "plain"), 7);
        step(
                "commit as a member of no group",
                commit("simple", "plain", 0, 1, "")
                        .setGenerationIdOrMemberEpoch(1)
                        .setMemberId("m"),
                8);
        step("commit", commit("simple", "plain", 0, 3, "note"), 8);
        step("commit beyond the end", commit("simple", T, 1, 1000, null), 2);
        step("commit to no topic", commit("simple", "none", 0, 3, ""), 8);
        step("commit to no partition", commit("simple", "plain", 7, 3, ""), 8);
        step("commit with a long note", commit("simple", "plain", 0, 4, "x".repeat(4097)), 8);
        step("offsets", committed("simple", "plain"), 7);
        step("offsets in an old version", committed("simple", T), 1);
        step("offsets in no topic", committed("simple", "none"), 7);
        OffsetFetchResponseData all = one.call(committed("simple", null), 7);
        all.topics().sort(Comparator.comparing(topic -> topic.name()));
        note("all offsets", all);
        step("describe a group with no members", describe("simple"), 5);
        step("describe no group", describe("none"), 5);
        step("describe no group, in the latest version", describe("none"), 6);
    }

    private void dynamicMembers() throws Exception {
        step("join with no name", join("", "", "range"), 9);
        step("join with a short session", join(G, "", "range").setSessionTimeoutMs(100), 9);
        step("join as a stranger", join(G, "stranger", "range"), 9);
        step("heartbeat to no group", heartbeat(G, "stranger", 1), 4);
        step("sync to no group", sync(G, "stranger", 1), 4);
        String a = this.<JoinGroupResponseData>step("join for an id", join(G, "", "range", "sticky"), 9)
                .memberId();
        step("join", join(G, a, "range", "sticky"), 9);
        step("commit before the sync", commitAs(a, 1), 8);
        step("heartbeat before the sync", heartbeat(G, a, 1), 4);
        step(
                "sync with another protocol",
                sync(G, a, 1).setProtocolType("consumer").setProtocolName("other"),
                5);
        step("sync that names no protocol", sync(G, a, 1, a), 5);
        step("sync", sync(G, a, 1, a).setProtocolType("consumer").setProtocolName("range"), 5);
        step("heartbeat", heartbeat(G, a, 1), 4);
        step("heartbeat of another generation", heartbeat(G, a, 2), 4);
        step("commit as a member", commitAs(a, 1), 8);
        step("commit of another generation", commitAs(a, 0), 8);
        step("commit as a stranger", commitAs("stranger", 1), 8);
        step("commit from outside", commitAs("", -1), 8);
        step("describe", describe(G), 5);
        step("join with no common protocol", join(G, "", "other"), 9);
        step("join as another kind", join(G, "", "range").setProtocolType("connect"), 9);
        step("delete a group with members", new DeleteGroupsRequestData().setGroupsNames(List.of(G)), 2);
        step("delete an offset that is in use", deleteOffset(G, "plain", 0), 0);
        two.send(join(G, "", "sticky"), 3);
        Wait.until(
                "a rebalance",
                () -> one.<HeartbeatResponseData>call(heartbeat(G, a, 1), 4).errorCode() != 0);
        step("heartbeat in a rebalance", heartbeat(G, a, 1), 4);
        step("sync in a rebalance", sync(G, a, 1), 4);
        step("commit in a rebalance", commitAs(a, 1), 8);
        DescribeGroupsResponseData both = one.call(describe(G), 5);
        both.groups().get(0).members().sort(Comparator.comparingInt(member -> member.memberAssignment().length));
        note("describe in a rebalance", both);
        step("the leader joins again", join(G, a, "range", "sticky"), 9);
        String b = note("a second joins", two.<JoinGroupResponseData>receive()).memberId();
        two.send(sync(G, b, 2), 3);
        step("the leader syncs", sync(G, a, 2, a, b), 4);
        note("the second syncs", two.receive());
        step("a follower joins again", join(G, b, "sticky"), 9);
        step("list stable groups", new ListGroupsRequestData().setStatesFilter(List.of("stable")), 5);
        step("list another type", new ListGroupsRequestData().setTypesFilter(List.of("share")), 5);
        step("a stranger leaves", leave(G, "stranger", null), 5);
        step("the leader leaves", leave(G, a, null), 5);
        step("the follower takes over", join(G, b, "sticky"), 9);
        step("the last leaves", new LeaveGroupRequestData().setGroupId(G).setMemberId(b), 2);
        step("describe an empty group", describe(G), 5);
        step("offsets of an empty group", committed(G, "plain"), 7);
    }

    private void staticMembers() throws IOException {
        String first = this.<JoinGroupResponseData>step(
                        "a static member joins", join("static", "", "range").setGroupInstanceId("i"), 9)
                .memberId();
        step("it syncs", sync("static", first, 1, first).setGroupInstanceId("i"), 4);
        String second = this.<JoinGroupResponseData>step(
                        "it restarts", join("static", "", "range").setGroupInstanceId("i"), 9)
                .memberId();
        step("it gets its old share", sync("static", second, 1).setGroupInstanceId("i"), 4);
        step("its old self is fenced", heartbeat("static", first, 1).setGroupInstanceId("i"), 4);
        step("its old self cannot join", join("static", first, "range").setGroupInstanceId("i"), 9);
        step(
                "its old self cannot commit",
                commitAs(first, 1).setGroupId("static").setGroupInstanceId("i"),
                8);
        step("it restarts as an older client", join("static", "", "range").setGroupInstanceId("i"), 5);
        step("an unknown instance is removed", leave("static", "", "j"), 5);
        step("it is removed", leave("static", "", "i"), 5);
        step("describe it", describe("static"), 5);
    }

    private void deletions() throws Exception {
        step("delete an offset", deleteOffset("simple", T, 1), 0);
        step("delete an offset of no group", deleteOffset("none", T, 1), 0);
        step("offsets afterwards", committed("simple", null), 7);
        step("delete a group", new DeleteGroupsRequestData().setGroupsNames(List.of(G)), 2);
        step("delete it again", new DeleteGroupsRequestData().setGroupsNames(List.of(G)), 2);
        step("offsets of a deleted group", committed(G, "plain"), 7);
        step(
                "delete a topic",
                new DeleteTopicsRequestData().setTopicNames(List.of("plain")).setTimeoutMs(30_000),
                5);
        step(
                "delete no topic",
                new DeleteTopicsRequestData().setTopicNames(List.of("none")).setTimeoutMs(30_000),
                5);
        Wait.until(
                "its offsets are gone",
                () -> one.<OffsetFetchResponseData>call(committed("simple", null), 7)
                        .topics()
                        .isEmpty());
        step("metadata of a deleted topic", metadata("plain", false), 12);
        try (RawConnection newer = new RawConnection(address)) {
            newer.write(ByteBuffer.allocate(15)
                    .putInt(11)
                    .putShort((short) 18)
                    .putShort((short) 99)
                    .putInt(5)
                    .putShort((short) 0)
                    .array());
            ByteBuffer answer = ByteBuffer.wrap(newer.readFrame());
            answers.put("versions, for a newer client", answer.getInt() + " " + answer.getShort());
        }
    }
}
