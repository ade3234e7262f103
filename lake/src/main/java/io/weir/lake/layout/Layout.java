package io.weir.lake.layout;

import java.util.List;

/** Where things are in a lake. docs/formats.md draws the tree. */
public final class Layout {
    public static final String TOPICS = "topics";
    public static final String PRIVATE = "_weir";
    public static final String PRIVATE_TOPICS = PRIVATE + "/topics";
    public static final String SHARED_LOGS = PRIVATE + "/log";

    /** For damaged bytes of shared logs, which may be of any topic. */
    public static final String SHARED_ASIDE = PRIVATE + "/aside/log";

    public static final String REGISTRY = PRIVATE + "/registry";
    public static final String KAFKA = PRIVATE + "/kafka";
    /** From a topic's folder, whose tree it repeats. */
    public static final String MERGED = "merged/";

    public static final String SEGMENTS = "segments";
    public static final String RAW = "raw";
    public static final String CSV = "csv";

    private Layout() {}

    /** The public folder of a topic, from which its manifests' paths start. */
    public static String topic(String topic) {
        return TOPICS + "/" + TopicName.check(topic);
    }

    public static String privateTopic(String topic) {
        return PRIVATE_TOPICS + "/" + TopicName.check(topic);
    }

    /** A path from the lake's root as a manifest gives it: from the topic's public folder, or its private one. */
    public static String withinTopic(String topic, String path) {
        return path.substring((path.startsWith(PRIVATE) ? privateTopic(topic) : topic(topic)).length() + 1);
    }

    /** Where what is damaged or out of place is kept for an operator. Weir never reads it, and only an erasure deletes it. */
    public static String aside(String topic) {
        return privateTopic(topic) + "/aside";
    }

    /** Where the erasures that have begun and not ended are. */
    public static String erasures(String topic) {
        return privateTopic(topic) + "/erasures";
    }

    /** Where a file would be if it were not a merged one. Both paths are from the topic's folder. */
    public static String unmerged(String path) {
        return path.startsWith(MERGED) ? path.substring(MERGED.length()) : path;
    }

    /** The folder of the table that a file belongs to, merged or not. All segments count as one table. */
    public static String tableOf(String path) {
        String plain = unmerged(path);
        int end = plain.indexOf('/');
        if (!plain.startsWith(SEGMENTS + "/") && !plain.startsWith(RAW + "/")) {
            end = plain.indexOf('/', plain.indexOf('/', end + 1) + 1);
        }
        return end < 0 ? plain : plain.substring(0, end);
    }

    /** The partition folder that a file belongs to, merged or not. */
    public static String folderOf(String path) {
        String plain = unmerged(path);
        return plain.substring(0, Math.max(0, plain.lastIndexOf('/')));
    }

    public static String summaries(String topic) {
        return topic(topic) + "/summaries";
    }

    public static String summary(String topic, long commit) {
        return summaries(topic) + "/" + padded(commit) + ".json";
    }

    public static String summaryPart(String topic, String name) {
        return summaries(topic) + "/parts/" + name + ".json";
    }

    public static String viewFolder(String view, int version) {
        return "views/" + view + "/v" + version;
    }

    public static String rejectsFolder(String view, int version) {
        return "rejects/" + view + "/v" + version;
    }

    public static String csvFolder(String view, int version) {
        return CSV + "/" + view + "/v" + version;
    }

    /** For files of {@link #viewFolder} less their superseded rows. Like the next, it exists only below {@link #MERGED}. */
    public static String uniqueFolder(String view, int version) {
        return "unique/" + view + "/v" + version;
    }

    public static String supersededFolder(String view, int version) {
        return "superseded/" + view + "/v" + version;
    }

    /** Every folder in which one version of a view may have files. */
    public static List<String> foldersOfView(String view, int version) {
        return List.of(
                viewFolder(view, version),
                rejectsFolder(view, version),
                csvFolder(view, version),
                uniqueFolder(view, version),
                supersededFolder(view, version));
    }

    /** The folder of all of a topic's Iceberg tables. */
    public static String iceberg(String topic) {
        return topic(topic) + "/iceberg";
    }

    /** The Iceberg tables of one version of a view: those of its rows, its rejects and its changes. */
    public static List<String> icebergTables(String topic, String view, int version) {
        String rows = iceberg(topic) + "/" + TopicName.inSql(view) + "_v" + version;
        return List.of(rows, rows + "_rejects", rows + "_changes");
    }

    /** Twenty digits, so that names sort as their numbers do. */
    public static String padded(long number) {
        String digits = Long.toString(number);
        return "0".repeat(20 - digits.length()) + digits;
    }
}
