package io.weir.server.kafka.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;

class KafkaRequestTest {
    @Test
    void theManualListsWhatIsAdvertised() throws IOException {
        Map<String, String> listed = Pattern.compile("\\| (\\w+) \\| (\\d+ to \\d+) (?=\\|)")
                .matcher(Files.readString(Path.of(System.getProperty("weir.root"), "docs/kafka.md")))
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2)));

        assertThat(listed)
                .isEqualTo(SupportedApis.response(Errors.NONE).apiKeys().stream()
                        .map(api -> Map.entry(ApiKeys.forId(api.apiKey()), api.maxVersion()))
                        .collect(Collectors.toMap(
                                api -> api.getKey().name,
                                api -> api.getKey().oldestVersion() + " to " + api.getValue())));
    }

    @Test
    void aSmallRequestCannotMakeAMillionObjects() {
        RequestHeader header = new RequestHeader(ApiKeys.METADATA, (short) 4, "", 0);
        MetadataRequestData many = new MetadataRequestData()
                .setTopics(Collections.nCopies(300_000, new MetadataRequestData.MetadataRequestTopic()));
        byte[] bytes =
                Utils.toArray(RequestUtils.serialize(header.data(), header.headerVersion(), many, header.apiVersion()));

        assertThatThrownBy(() -> KafkaRequest.parse(bytes)).hasMessageContaining("more than 250000 fields");
    }
}
