package io.weir.sql.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.sql.EveryType;
import io.weir.sql.TestCluster;
import io.weir.sql.TestLake;
import java.nio.file.Path;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class FlinkFilesDialectTest {
    @RegisterExtension
    static final MiniClusterExtension FLINK = TestCluster.extension();

    @TempDir
    Path folder;

    @Test
    void theStockConnectorGivesWhatTheCatalogGivesOrFails() throws Exception {
        TestLake lake = EveryType.fill(new TestLake(folder.resolve("it's [my] lake"), EveryType.VIEWS));
        lake.define(EveryType.VIEWS.replace(
                        "  partition_by",
                        "    - {name: 'a `new` one', type: 'map<string,decimal(9,2)>'}\n  partition_by")
                + "later: {columns: [{name: n, type: int}]}");
        String alike =
                "SELECT id, label, flag, big, ratio, share, price, total, huge, body, born, doc, counts, t.trip.stops,"
                        + " `a ``new`` one`, _ingested_at FROM my_shop.things t ORDER BY id";
        String files = "USE CATALOG default_catalog;\n" + Engine.FLINK_FILES.ddl(lake.location);

        assertThat(lake.rows(files + alike)).hasSize(11).isEqualTo(lake.rows(alike));
        assertThat(lake.rows(files + "SELECT clock, times, t.trip.began FROM my_shop.things t WHERE id = 0"))
                .containsExactly("86398123000,\"[-2208988799999999,null]\",-302463899500000");
        assertThat(lake.rows(files + "SELECT count(*), max(_headers['via']) FROM my_shop.messages"))
                .containsExactly("12,test");
        assertThatThrownBy(() -> lake.rows(files + "SELECT seen FROM my_shop.things"))
                .hasStackTraceContaining("int64ToTimestamp");
        assertThat(files).contains("-- later has no files yet");
    }
}
