package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.upkeep.TopicUpkeep;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A topic with keyed views of every kind, taken through steps that a seed chooses, beside a plain map of what they should hold. */
public final class KeyedHistory implements AutoCloseable {
    public static final List<String> VIEWS = List.of("latest", "earliest", "recent", "items", "late");

    private static final Duration WITHIN = Duration.ofMinutes(1);
    private static final String COLUMNS =
            "{name: n, type: long}, {name: id, type: string}, {name: updated, type: int}, {name: op, type: string}, {name: region, type: string}";
    private static final String TOPIC = """
{partitions: 3, %s views: {
latest: {columns: [COLUMNS], partition_by: [region], unique: {by: [id], order_by: updated, delete_when: "op == 'd'"}},
earliest: {columns: [COLUMNS], sort_by: [id], unique: {by: [id], keep: first, order_by: updated}},
recent: {columns: [COLUMNS], unique: {by: [id], keep: first, within: 1m}},
items: {explode: '$.items[*]', columns: [{name: n, type: long, path: '@.n'}, {name: id, type: string, path: $.id}, {name: sku, type: int, path: '@.sku'}], unique: {by: [id, sku]}}
%s}}""";
    private static final String LATE =
            ", late: {columns: [COLUMNS], partition_by: [region], unique: {by: [id], order_by: op, delete_when: updated == 0, within: 1m}}";

    final LocalLake lake;
    final Map<String, Integer> steps = new TreeMap<>();
    private final Random random;
    private final String retention;
    private final List<Sent> sent = new ArrayList<>();
    private boolean hasLate;
    private long count;

    public KeyedHistory(Path folder, long seed) throws IOException {
        this.random = new Random(seed);
        this.retention = random.nextBoolean() ? "retention: {replaced: 1s}," : "";
        this.lake = new LocalLake(Files.createDirectories(folder), yaml());
        restart();
    }

    private String yaml() {
        return TOPIC.formatted(retention, hasLate ? LATE : "")
                .replace("COLUMNS", COLUMNS)
                .replace('\n', ' ');
    }

    private void restart() throws IOException {
        lake.listener = new IcebergTables(lake.store);
        lake.start(yaml());
    }

    public Path folder() {
        return lake.folder.resolve("lake");
    }

    /** Whether a glob finds all rows. */
    public boolean keepsFirstFiles() {
        return retention.isEmpty();
    }

    TopicUpkeep upkeep() {
        return lake.upkeepScheduler.upkeepOf(lake.owner);
    }

    public void run(int length) throws Exception {
        for (int step = 0; step < length; step++) {
            step();
        }
    }

    private void step() throws Exception {
        String step = List.of(
                        "publish",
                        "publish",
                        "commit",
                        "commit",
                        "commit",
                        "deduplicate",
                        "deduplicate",
                        "merge",
                        "compact",
                        "tidy",
                        "restart",
                        "crash",
                        "erase",
                        "backfill")
                .get(random.nextInt(14));
        steps.merge(step, 1, Integer::sum);
        switch (step) {
            case "publish" -> publish();
            case "commit" -> {
                publish();
                lake.commit();
            }
            case "restart" -> restart();
            case "crash" -> crash();
            case "erase" -> erase("p" + random.nextInt(12));
            case "backfill" -> backfill();
            default -> keepUp(step);
        }
    }

    private void keepUp(String step) throws IOException {
        switch (step) {
            case "deduplicate" -> upkeep().deduplicate(() -> {});
            case "merge" -> upkeep().mergeDue(() -> {});
            case "compact" -> upkeep().compact(() -> {});
            default -> upkeep().tidy();
        }
    }

    /** From some call on, the store fails every one, as it does for a process that has died. */
    private void crash() throws Exception {
        AtomicInteger calls = new AtomicInteger(random.nextInt(300));
        lake.fails = call -> calls.decrementAndGet() < 0;
        try {
            keepUp(random.nextBoolean() ? "deduplicate" : "compact");
        } catch (IOException | UncheckedIOException died) {
            steps.merge("cut short", 1, Integer::sum);
        }
        restart();
    }

    public void publish() throws Exception {
        for (int left = 1 + random.nextInt(25); left > 0; left--) {
            lake.now = lake.now.plusMillis(
                    random.nextInt(3) > 0 ? 0 : random.nextInt(20) == 0 ? WITHIN.toMillis() : random.nextInt(8000));
            String person = "p" + random.nextInt(12);
            String id = random.nextInt(40) == 0 ? null : "é" + random.nextInt(15);
            Integer updated = random.nextInt(8) == 0 ? null : random.nextInt(12) - 2;
            String op = List.of("c", "u", "ü", "d").get(random.nextInt(4));
            List<Integer> skus = random.ints(random.nextInt(4), 0, 3).boxed().toList();
            long n = ++count * 10;
            ObjectNode payload = JsonNodeFactory.instance
                    .objectNode()
                    .put("n", n)
                    .put("id", id)
                    .put("updated", updated)
                    .put("op", op)
                    .put("region", "r" + random.nextInt(3));
            ArrayNode items = payload.putArray("items");
            skus.forEach(sku -> items.addObject().put("n", n + items.size() - 1).put("sku", sku));
            long offset = lake.publish(person, payload.toString());
            sent.add(new Sent(person, lake.now, lake.partitionOf(person), offset, n, id, updated, op, skus));
        }
    }

    private void erase(String person) throws Exception {
        long messages =
                sent.stream().filter(message -> message.person().equals(person)).count();
        assertThat(lake.erase("--key", person, "--yes").success()).contains("erased " + messages + " message");
        sent.removeIf(message -> message.person().equals(person));
    }

    private void backfill() throws Exception {
        if (!hasLate) {
            hasLate = true;
            restart();
            publish();
            lake.commit();
            upkeep().deduplicate(() -> {});
        }
        upkeep().backfill("late", progress -> {});
    }

    /** Commits all, and brings every table up to it. */
    public void settle() throws Exception {
        backfill();
        lake.commit();
        upkeep().deduplicate(() -> {});
        upkeep().updateCatalogs();
    }

    public void compact() throws IOException {
        upkeep().compact(() -> {});
    }

    /** The column {@code n} of the view's table, once all is committed. */
    public List<String> expected(String view) {
        Map<Object, Sent> winners = new HashMap<>();
        Map<String, Instant> seen = new HashMap<>();
        Map<String, Integer> runs = new HashMap<>();
        boolean forgets = view.equals("recent") || view.equals("late");
        for (Sent message : sent.stream()
                .filter(message -> message.id() != null)
                .sorted(Comparator.comparing(Sent::time)
                        .thenComparing(Sent::partition)
                        .thenComparing(Sent::offset))
                .toList()) {
            Instant before = seen.put(message.id(), message.time());
            int run = runs.merge(
                    message.id(),
                    forgets && before != null && before.plus(WITHIN).isBefore(message.time()) ? 1 : 0,
                    Integer::sum);
            if (view.equals("items")) {
                for (int index = 0; index < message.skus().size(); index++) {
                    winners.put(List.of(message.id(), message.skus().get(index)), message.item(index));
                }
            } else {
                winners.merge(List.of(message.id(), run), message, (old, next) -> beats(view, next, old) ? next : old);
            }
        }
        return winners.values().stream()
                .filter(row -> !(view.equals("latest") && row.op().equals("d"))
                        && !(view.equals("late") && Objects.equals(row.updated(), 0)))
                .map(row -> Long.toString(row.n()))
                .toList();
    }

    private static boolean beats(String view, Sent later, Sent earlier) {
        return switch (view) {
            case "latest" ->
                earlier.updated() == null || (later.updated() != null && later.updated() >= earlier.updated());
            case "earliest" ->
                later.updated() != null && (earlier.updated() == null || later.updated() < earlier.updated());
            case "late" -> later.op().compareTo(earlier.op()) >= 0;
            default -> false;
        };
    }

    @Override
    public void close() {
        lake.close();
    }

    private record Sent(
            String person,
            Instant time,
            int partition,
            long offset,
            long n,
            String id,
            Integer updated,
            String op,
            List<Integer> skus) {
        Sent item(int index) {
            return new Sent(person, time, partition, offset, n + index, id, updated, op, skus);
        }
    }
}
