package io.weir.upkeep.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Lake;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** One run of repair on one topic: what it says, whether it acts, and where it keeps what it takes out of the way. */
final class RepairRun {
    private static final DateTimeFormatter FOLDER =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    final Lake lake;
    final String topic;
    final InstantSource clock;
    final boolean applies;

    private final String aside;
    private final Consumer<String> out;
    private final List<String> lines = new ArrayList<>();
    private int unrepairable;

    RepairRun(Lake lake, String topic, InstantSource clock, boolean applies, Consumer<String> out) {
        this.lake = lake;
        this.topic = topic;
        this.clock = clock;
        this.applies = applies;
        this.out = out;
        this.aside = Layout.aside(topic) + "/" + folderName(clock);
    }

    static String folderName(InstantSource clock) {
        return FOLDER.format(clock.instant());
    }

    /** Tells of a fault and its remedy, and returns whether that is to be carried out. */
    boolean remedy(Fault fault, String remedy) {
        say(fault.toString());
        say((applies ? "  " : "  would ") + remedy);
        return applies;
    }

    /** @param from such as "the topic", or a file's table */
    void gone(String from, List<SegmentRange> offsets) {
        offsets.forEach(run -> say("  gone from " + from + ": " + OffsetSet.describe(List.of(run))));
    }

    void cannot(Fault fault, String advice) {
        unrepairable++;
        say(fault.toString());
        say("  cannot be repaired: " + advice);
    }

    private void say(String text) {
        lines.add(text);
        out.accept(text);
    }

    String asidePath(String path) {
        return aside + "/" + Layout.withinTopic(topic, path);
    }

    /** Does nothing if there is no such file. */
    void setAside(String path) throws IOException {
        try {
            lake.store().move(path, asidePath(path));
        } catch (NoSuchFileException absent) {
            // Then it is in nobody's way.
        }
    }

    /** So that the lost offsets can still be looked up once no decision names them. */
    void saveReport() throws IOException {
        if (applies && lines.size() > 2 * unrepairable) {
            lake.store().put(aside + "/report.txt", (String.join("\n", lines) + "\n").getBytes(UTF_8));
        }
    }

    TopicRepair.Outcome outcome() {
        return unrepairable > 0
                ? TopicRepair.Outcome.UNREPAIRABLE
                : lines.isEmpty() ? TopicRepair.Outcome.SOUND : TopicRepair.Outcome.REPAIRABLE;
    }
}
