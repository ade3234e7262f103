package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.sql.table.LakeTables;
import io.weir.tests.support.Cli;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DropTest {
    private static final String TOPIC =
            "{partitions: 1, retention: {views: 1d}, views: {a: {version: %d, columns: [{name: v, type: int}]}}}";

    @TempDir
    Path folder;

    @Test
    void aVersionGoesForGoodOnceItIsNoLongerDeclared() throws Exception {
        try (LocalLake lake = new LocalLake(folder, TOPIC.formatted(1))) {
            lake.commit(10);
            lake.assertSound();
            assertThat(lake.files("iceberg/a_v1")).isNotEmpty();
            assertThat(lake.cli("drop", "view", "t", "a", "1").err()).contains("new messages still go to version 1");
            assertThat(lake.cli("drop", "view", "t", "a", "3").err()).contains("there is no version 3 of view a");
            lake.start(TOPIC.formatted(2));
            lake.commit(10);

            assertThat(lake.cli("drop", "view", "t", "a", "1").success())
                    .isEqualTo("dropped view a, version 1: 2 files\n");
            for (String gone : List.of("views/a/v1", "rejects/a/v1", "iceberg/a_v1", "iceberg/a_v1_rejects")) {
                assertThat(lake.files(gone)).isEmpty();
            }
            assertThat(new LakeTables(lake.store).find("t", "a_v1")).isEmpty();
            assertThat(lake.listed("a")).hasSize(1);
            assertThat(lake.cli("drop", "view", "t", "a", "1").success()).contains(": 0 files");

            lake.now = lake.now.plus(Duration.ofDays(2));
            lake.upkeep().tidy();
            assertThat(lake.files("views")).isEmpty();
            lake.assertSound();

            lake.start("{partitions: 1}");
            lake.cli("drop", "view", "t", "a", "2").success();
            assertThatThrownBy(() -> lake.start(TOPIC.formatted(2)))
                    .hasMessageContaining("version 2 was dropped, and cannot come back; raise its version to 3");
        }
    }

    @Test
    void aTopicLosesItsFilesAndGroupsAndKeepsItsOffsets() throws Exception {
        try (LocalLake lake = new LocalLake(folder, TOPIC.formatted(1))) {
            lake.commit(10);
            lake.cli("subscribe", "t", "--group", "g", "--from", "earliest", "--max", "1")
                    .success();
            assertThat(lake.cli("drop", "topic", "t").success()).isEqualTo("dropped topic t: 4 files\n");
            for (String kind : List.of("segments", "raw", "views", "rejects")) {
                assertThat(lake.files(kind)).isEmpty();
            }
            assertThat(lake.listed("a")).isEmpty();
            assertThat(GroupStore.ofTopic(lake.store, "t").count()).isZero();

            lake.commit(1);
            assertThat(lake.cli("subscribe", "t", "--group", "g", "--from", "earliest", "--max", "1", "--envelope")
                            .success())
                    .contains("\"offset\":10");
            lake.assertSound();
        }
    }

    @Test
    void aGroupGoesOnlyWithoutMembersAndNoLateSaveBringsItBack() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1}");
                WeirClient client = WeirClient.connect(lake.server())) {
            Subscription member = client.subscriber("t").group("g").open();
            try (member) {
                assertThat(lake.cli("drop", "group", "t", "g").err()).contains("has members in group \"g\"");
            }
            GroupStore<GroupState> groups = GroupStore.ofTopic(lake.store, "t");
            GroupState saved = groups.read("g").orElseThrow();
            lake.cli("drop", "group", "t", "g").success();
            groups.save(lake.owner.epoch() - 1, saved);
            assertThat(groups.list()).isEmpty();
            assertThat(lake.cli("drop", "group", "t", "g"))
                    .isEqualTo(new Cli(1, "", "weir: topic t has no group \"g\"\n"));
        }
    }
}
