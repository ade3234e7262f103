package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.job.config.ConfigFile;
import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckAndInferTest {
    private static final String CONFIG = """
            lake: lake
            topics:
              orders:
                schema: {id: long not null}
                views:
                  big:
                    columns:
                      - {name: total, type: "decimal(12,2)"}
                    where: total >= 100
            """;

    @TempDir
    private Path folder;

    private static Outcome weir(String input, String... arguments) {
        return Outcome.withInput(input.getBytes(UTF_8), arguments);
    }

    private String config(String text) throws IOException {
        return Files.writeString(folder.resolve("weir.yaml"), text).toString();
    }

    @Test
    void showsRowsAndRejectsAndWritesNothing() throws IOException {
        String sample = "{\"id\":1,\"total\":250}\n{\"id\":2,\"total\":1}\n{\"id\":3,\"total\":\"x\"}\n{}\n";
        Outcome run = weir(sample, "check", "-c", config(CONFIG), "--topic", "orders", "--sample", "-", "--rows", "2");
        assertThat(run.out()).isEqualTo("""
                topic orders: 3 accepted, 1 rejected on publish
                  standard input:4: rejected: id: is missing, but its type is long not null

                view big: 1 row; 1 kept, 1 filtered, 1 rejected
                  {"total":250.00}
                  standard input:3: rejected: total: expected decimal(12,2), found "x"

                view records: 3 rows; 3 kept, 0 filtered, 0 rejected
                  {"id":1}
                  {"id":2}
                  ... 1 more; --rows N shows more rows
                """);
        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(folder.toFile().list()).containsExactly("weir.yaml");
    }

    @Test
    void refusesWhatStartUpWould() throws IOException {
        String file = config(CONFIG);
        assertThat(weir("", "check", "-c", file))
                .isEqualTo(new Outcome(0, file + ": ok\ntopic orders (new): big v1, records v1\n", ""));
        TopicDefinition declared =
                ConfigFile.load(Path.of(file), Map.of()).topics().get(0);
        new Topics(new FolderStore(folder.resolve("lake"))).define("orders", stored -> declared);
        assertThat(weir("", "check", "-c", file).out()).contains("(unchanged)");

        Outcome changed = weir("", "check", "-c", config(CONFIG.replace("100", "200")));
        assertThat(changed.exitCode()).isEqualTo(2);
        assertThat(changed.err()).startsWith(file + ":3: ").contains("view big: where changed", "raise `version` to 2");
        assertThat(weir("", "check", "-c", config(CONFIG), "--topic", "order", "--sample", "-")
                        .err())
                .contains("did you mean \"orders\"?");
    }

    @Test
    void infersAViewThatCheckTakes() throws IOException {
        String sample = "{\"user\":{\"id\":7},\"at\":\"2024-03-05T10:00:00Z\"}\n{\"user\":{\"id\":\"x\"}}\n";
        Outcome inferred = weir(sample, "infer", "-");
        assertThat(inferred.exitCode()).isZero();
        Files.writeString(folder.resolve("v.yaml"), inferred.out());
        Outcome checked =
                weir(sample, "check", "-c", config("{lake: lake, topics: {t: {views: {v: v.yaml}}}}"), "--sample", "-");
        assertThat(checked.out()).contains("2 kept", "{\"user_id\":\"7\",\"at\":\"2024-03-05T10:00:00Z\"}");
        assertThat(checked.exitCode()).isZero();

        Outcome broken = weir(sample + "{\"user\":\n", "infer", "-");
        assertThat(broken.out()).isEqualTo(inferred.out());
        assertThat(broken.err()).startsWith("standard input:3: ");
        assertThat(weir("a,b\n1,2\n", "infer", "-").err()).contains("CSV");
    }
}
