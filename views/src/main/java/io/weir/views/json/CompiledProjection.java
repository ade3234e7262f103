package io.weir.views.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is {@link JsonProjection} at one place, with the wildcards merged into the names, and a hash table to find those. */
final class CompiledProjection {
    private final int id;
    private final int slot;
    private final int[] innerSlots;
    private final byte[] name;
    private final long fingerprint;
    private final @Nullable CompiledProjection[] table;
    private final @Nullable CompiledProjection children;
    private final boolean leaf;
    private final MemberPrefix firstLead = new MemberPrefix(0);

    CompiledProjection(int id, String name, List<JsonProjection> wants) {
        this.id = id;
        // Only the first can have a slot, as the others come by way of a wildcard.
        this.slot = wants.get(0).slot();
        this.name = name.getBytes(UTF_8);
        this.fingerprint = fingerprint(this.name, 0, this.name.length);
        List<JsonProjection> wildcards = new ArrayList<>();
        Map<String, List<JsonProjection>> named = new LinkedHashMap<>();
        for (JsonProjection want : wants) {
            Optional.ofNullable(want.wantedChildren()).ifPresent(wildcards::add);
            want.wantedMembers()
                    .forEach((key, member) -> named.computeIfAbsent(key, unused -> new ArrayList<>())
                            .add(member));
        }
        this.children = wildcards.isEmpty() ? null : new CompiledProjection(0, "", wildcards);
        this.leaf = wildcards.isEmpty() && named.isEmpty();
        this.table = new CompiledProjection[Integer.highestOneBit(named.size() * 8 + 1)];
        for (Map.Entry<String, List<JsonProjection>> entry : named.entrySet()) {
            entry.getValue().addAll(wildcards);
            CompiledProjection member =
                    new CompiledProjection(wants.get(0).id(entry.getKey()), entry.getKey(), entry.getValue());
            int at = bucket(member.fingerprint);
            while (table[at] != null) {
                at = (at + 1) & (table.length - 1);
            }
            table[at] = member;
        }
        this.innerSlots = Stream.of(table)
                .filter(Objects::nonNull)
                .flatMapToInt(member -> IntStream.concat(IntStream.of(member.slot), IntStream.of(member.innerSlots)))
                .filter(inner -> inner != JsonProjection.NO_SLOT)
                .toArray();
    }

    /** The id of the name that leads here, or 0 under a wildcard. */
    int id() {
        return id;
    }

    int slot() {
        return slot;
    }

    /** The slots of all that is wanted inside this. */
    int[] innerSlots() {
        return innerSlots;
    }

    MemberPrefix firstLead() {
        return firstLead;
    }

    boolean isLeaf() {
        return leaf;
    }

    @Nullable
    CompiledProjection element() {
        return children;
    }

    @Nullable
    CompiledProjection member(byte[] bytes, int start, int end) {
        long print = fingerprint(bytes, start, end);
        int length = end - start;
        for (int at = bucket(print); ; at = (at + 1) & (table.length - 1)) {
            CompiledProjection member = table[at];
            if (member == null) {
                return children;
            }
            if (member.fingerprint == print
                    && member.name.length == length
                    && (length <= Long.BYTES || Arrays.equals(bytes, start, end, member.name, 0, length))) {
                return member;
            }
        }
    }

    private int bucket(long print) {
        return (int) ((print * 0x9E3779B97F4A7C15L) >>> 40) & (table.length - 1);
    }

    /** A name of up to eight bytes is its own fingerprint. */
    private static long fingerprint(byte[] bytes, int start, int end) {
        int length = end - start;
        if (length > Long.BYTES) {
            return 31 * LittleEndian.readLong(bytes, start) + LittleEndian.readLong(bytes, end - Long.BYTES);
        }
        return LittleEndian.readUpToLong(bytes, start, length);
    }
}
