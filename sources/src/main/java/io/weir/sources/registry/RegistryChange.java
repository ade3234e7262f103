package io.weir.sources.registry;

import io.weir.lake.chain.Checksummed;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step in the history of Weir's registry.
 *
 * @param subject empty for the level of all subjects
 * @param digest of a registered schema, the same for all that differ only in spelling
 * @param level absent to go back to the default
 */
@Checksummed
record RegistryChange(
        Kind kind,
        String subject,
        List<Integer> versions,
        @Nullable Integer id,
        @Nullable String digest,
        @Nullable List<SchemaRequest.Reference> references,
        @Nullable Compatibility level) {
    static RegistryChange deletion(String subject, List<Integer> versions, boolean permanent) {
        return new RegistryChange(permanent ? Kind.PURGE : Kind.DELETE, subject, versions, null, null, null, null);
    }

    enum Kind {
        REGISTER,
        DELETE,
        PURGE,
        CONFIGURE
    }
}
