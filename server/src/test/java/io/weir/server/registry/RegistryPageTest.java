package io.weir.server.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.SchemaText;
import io.weir.server.auth.AuthSettings;
import io.weir.server.auth.Authenticator;
import io.weir.sources.registry.LakeRegistry;
import io.weir.sources.registry.SchemaRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryPageTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            publish,   orders, POST,   /subjects/orders-value/versions, 200
            publish,   orders, POST,   /subjects/shared.proto/versions, 200
            publish,   other,  POST,   /subjects/orders-key/versions,   403
            subscribe, orders, POST,   /subjects/orders-value/versions, 403
            subscribe, orders, POST,   /subjects/shared.proto/versions, 403
            subscribe, orders, GET,    /schemas/ids/1,                  200
            subscribe, other,  GET,    /schemas/ids/1,                  403
            subscribe, other,  GET,    /subjects/orders-value/versions, 403
            publish,   orders, DELETE, /subjects/orders-value,          403
            admin,     orders, DELETE, /subjects/orders-value,          200
            admin,     orders, PUT,    /config,                         403
            admin,     *,      PUT,    /config,                         200
            """)
    void aTokenNeedsItsRight(String right, String topic, String method, String path, int status, @TempDir Path folder)
            throws Exception {
        LakeRegistry registry = new LakeRegistry(new FolderStore(folder));
        registry.register("orders-value", new SchemaRequest(SchemaText.Language.AVRO, "\"int\"", List.of()));
        Function<String, Set<String>> topics = kind -> kind.equals(right) ? Set.of(topic) : Set.of();
        Authenticator.Caller caller = new Authenticator.Caller(
                AuthSettings.Token.of("t", topics.apply("publish"), topics.apply("subscribe"), topics.apply("admin")));
        byte[] body = "{\"schema\": \"\\\"long\\\"\", \"compatibility\": \"FULL\"}".getBytes(UTF_8);

        assertThat(new RegistryPage(registry)
                        .write(method, path, Map.of(), body, caller)
                        .status())
                .isEqualTo(status);
    }
}
