package io.weir.sources.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.registry.Registries;
import io.weir.views.Tables;
import io.weir.views.json.MismatchException;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.PayloadType;
import io.weir.views.schema.SchemaSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it, at a topic's owner, that before a framed message is stored its schema is in the lake and {@code records} has its
 * columns. That is slow and rare, so the first check of a request only {@linkplain NotReadyException says that it is due}, and the
 * request is checked again on a thread that may wait.
 */
final class SchemaAdmission {
    /** For one request, since each costs a look at the registry. */
    private static final int MAX_UNKNOWN_IDS = 16;

    private static final int MAX_KEPT = 1000;

    /** So that a flood of requests asks a registry, also one that is down, only now and then. */
    private static final Duration ANSWER_STANDS = Duration.ofSeconds(1);

    private static final ThreadLocal<Misses> MISSES = new ThreadLocal<>();

    private final Lake lake;
    private final Registries registries;

    /** It must not keep its own entry in a weak map alive. */
    private final WeakReference<TopicOwner> owner;

    private final Cache<Integer, PayloadSchema> kept =
            CacheBuilder.newBuilder().maximumSize(MAX_KEPT).softValues().build();
    private final Cache<Integer, String> refused = CacheBuilder.newBuilder()
            .maximumSize(MAX_KEPT)
            .expireAfterWrite(ANSWER_STANDS)
            .build();

    /** With the number of a definition that has room for it. */
    private final Cache<PayloadType, Integer> admitted =
            CacheBuilder.newBuilder().weakKeys().build();

    private @Nullable IOException outage;
    private long outageNanos;

    SchemaAdmission(Lake lake, Registries registries, TopicOwner owner) {
        this.lake = lake;
        this.registries = registries;
        this.owner = new WeakReference<>(owner);
    }

    static <T> T waiting(Supplier<T> check) {
        MISSES.set(new Misses(new AtomicInteger(), new AtomicInteger()));
        try {
            return check.get();
        } finally {
            MISSES.remove();
        }
    }

    private static Misses requireWaiting() {
        return Optional.ofNullable(MISSES.get()).orElseThrow(NotReadyException::new);
    }

    /** For one validator. */
    SchemaSource source(TopicDefinition definition) {
        return new SchemaSource() {
            private @Nullable PayloadType last;

            @Override
            public Optional<PayloadSchema> find(int id) {
                return fetch(definition, id, Misses::ofPayloads);
            }

            @Override
            public Optional<PayloadSchema> findForKey(int id) {
                return fetch(definition, id, Misses::ofKeys);
            }

            @Override
            public void admit(PayloadType type) {
                if (!type.equals(last)) {
                    if (Objects.requireNonNullElse(admitted.getIfPresent(type), 0) < definition.number()) {
                        requireWaiting();
                        makeRoom(type);
                    }
                    last = type;
                }
            }
        };
    }

    private Optional<PayloadSchema> fetch(TopicDefinition definition, int id, Function<Misses, AtomicInteger> kind) {
        PayloadSchema known = kept.getIfPresent(id);
        if (known != null || id < 1) {
            return Optional.ofNullable(known);
        }
        String refusal = refused.getIfPresent(id);
        if (refusal == null) {
            AtomicInteger misses = kind.apply(requireWaiting());
            if (misses.get() == MAX_UNKNOWN_IDS) {
                throw new MismatchException("names schema " + id + ", after " + MAX_UNKNOWN_IDS
                        + " in its request that the registry does not have");
            }
            try {
                Optional<PayloadSchema> found = keep(definition, id);
                if (found.isPresent()) {
                    kept.put(id, found.get());
                    return found;
                }
                refusal = "";
            } catch (IllegalArgumentException e) {
                refusal = "names schema " + id + ", which cannot be used: " + FailureText.of(e);
            }
            misses.incrementAndGet();
            refused.put(id, refusal);
        }
        if (!refusal.isEmpty()) {
            throw new MismatchException(refusal);
        }
        return Optional.empty();
    }

    private synchronized Optional<PayloadSchema> keep(TopicDefinition definition, int id) {
        if (outage != null && System.nanoTime() - outageNanos < ANSWER_STANDS.toNanos()) {
            throw new UncheckedIOException(outage);
        }
        try {
            return registries.keep(definition, id);
        } catch (IOException e) {
            OperatorLog.warn(
                    "topic " + definition.name() + " takes no message with a new schema: " + FailureText.of(e));
            outage = e;
            outageNanos = System.nanoTime();
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void makeRoom(PayloadType type) {
        TopicOwner present = requireNonNull(owner.get());
        try {
            TopicDefinition roomy = lake.topics().define(present.definition().name(), stored -> {
                if (stored == null) {
                    throw new UncheckedIOException(new IOException("the topic has been removed"));
                }
                return Tables.following(stored, type);
            });
            present.redefine(roomy);
            admitted.put(type, roomy.number());
        } catch (IllegalArgumentException e) {
            throw new MismatchException("has a schema that records cannot follow: " + FailureText.of(e));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Counted apart, since a key that is a long number looks like an id. */
    private record Misses(AtomicInteger ofPayloads, AtomicInteger ofKeys) {}

    /** The request must be checked again within {@link #waiting}. */
    static final class NotReadyException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NotReadyException() {
            super(null, null, false, false);
        }
    }
}
