package io.weir.lake.topic;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a topic takes beyond strict JSON and the headers that are addressed to Weir.
 *
 * @param keepHeaders HTTP headers that become the message's
 * @param allowNan whether the bare words NaN, Infinity and -Infinity are numbers
 * @param registry the address of the one that knows the ids of framed payloads, unless that is Weir's own
 * @param schemas present if payloads are bare: each schema that they have had, oldest first
 */
public record InputRules(
        List<String> keepHeaders,
        boolean allowNan,
        @Nullable String registry,
        @Nullable List<SchemaText> schemas) implements Serializable {
    public static final InputRules STRICT = new InputRules(List.of(), false);

    private static final Pattern CREDENTIAL = Pattern.compile(
            "authorization|authentication|cookie|token|secret|passw|credential|(api|access|private|subscription|functions)[-_]?key|(^|[-_])(auth|jwt|session|oidc)($|[-_])");

    public InputRules(List<String> keepHeaders, boolean allowNan) {
        this(keepHeaders, allowNan, null, null);
    }

    /** Whether an HTTP header's name says that it holds a secret, which must reach no lake. */
    public static boolean isCredential(String header) {
        return CREDENTIAL.matcher(header.toLowerCase(Locale.ROOT)).find();
    }
}
