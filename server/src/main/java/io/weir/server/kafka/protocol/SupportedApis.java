package io.weir.server.kafka.protocol;

import java.util.EnumMap;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** The requests that Weir answers, with their versions. docs/kafka.md has the same table. */
public final class SupportedApis {
    /** Each later version names topics by id, asks about several groups, or asks for what Weir does not have. */
    private static final Map<ApiKeys, Integer> HIGHEST = new EnumMap<>(Map.ofEntries(
            Map.entry(ApiKeys.PRODUCE, 11),
            Map.entry(ApiKeys.FETCH, 12),
            Map.entry(ApiKeys.LIST_OFFSETS, 6),
            Map.entry(ApiKeys.METADATA, 12),
            Map.entry(ApiKeys.OFFSET_COMMIT, 8),
            Map.entry(ApiKeys.OFFSET_FETCH, 7),
            Map.entry(ApiKeys.FIND_COORDINATOR, 4),
            Map.entry(ApiKeys.JOIN_GROUP, 9),
            Map.entry(ApiKeys.HEARTBEAT, 4),
            Map.entry(ApiKeys.LEAVE_GROUP, 5),
            Map.entry(ApiKeys.SYNC_GROUP, 5),
            Map.entry(ApiKeys.DESCRIBE_GROUPS, 6),
            Map.entry(ApiKeys.LIST_GROUPS, 5),
            Map.entry(ApiKeys.SASL_HANDSHAKE, 1),
            Map.entry(ApiKeys.API_VERSIONS, 4),
            Map.entry(ApiKeys.CREATE_TOPICS, 7),
            Map.entry(ApiKeys.DELETE_TOPICS, 5),
            Map.entry(ApiKeys.INIT_PRODUCER_ID, 4),
            Map.entry(ApiKeys.DESCRIBE_CONFIGS, 4),
            Map.entry(ApiKeys.SASL_AUTHENTICATE, 2),
            Map.entry(ApiKeys.DELETE_GROUPS, 2),
            Map.entry(ApiKeys.OFFSET_DELETE, 0)));

    private SupportedApis() {}

    public static boolean has(ApiKeys api, short version) {
        return version >= api.oldestVersion() && version <= HIGHEST.getOrDefault(api, -1);
    }

    public static ApiVersionsResponseData response(Errors error) {
        ApiVersionsResponseData response = new ApiVersionsResponseData().setErrorCode(error.code());
        // Kafka itself lists Produce from 0, since librdkafka would otherwise stop compressing.
        HIGHEST.forEach((api, highest) -> response.apiKeys()
                .add(new ApiVersionsResponseData.ApiVersion()
                        .setApiKey(api.id)
                        .setMinVersion(api == ApiKeys.PRODUCE ? 0 : api.oldestVersion())
                        .setMaxVersion(highest.shortValue())));
        return response;
    }
}
