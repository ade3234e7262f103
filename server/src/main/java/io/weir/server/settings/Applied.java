package io.weir.server.settings;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.topic.Compaction;
import io.weir.server.auth.AuthSettings;
import org.jspecify.annotations.Nullable;

/**
 * What has been applied to one run, beside the definitions of its topics. What is absent is as it was submitted.
 *
 * @param topics whether any topic has been changed
 */
@Checksummed
public record Applied(
        @Nullable Compaction compaction, @Nullable AuthSettings auth, boolean topics) {
    public static final Applied NOTHING = new Applied(null, null, false);
}
