package io.weir.lake;

import io.weir.lake.topic.TopicName;

/** Where things are in a lake. docs/formats.md draws the tree. */
public final class Layout {
    public static final String PRIVATE = "_weir";
    public static final String PRIVATE_TOPICS = PRIVATE + "/topics";

    private Layout() {}

    /** The public folder of a topic, from which its manifests' paths start. */
    public static String topic(String topic) {
        return "topics/" + TopicName.check(topic);
    }

    public static String privateTopic(String topic) {
        return PRIVATE_TOPICS + "/" + TopicName.check(topic);
    }

    public static String viewFolder(String view, int version) {
        return "views/" + view + "/v" + version;
    }

    public static String rejectsFolder(String view, int version) {
        return "rejects/" + view + "/v" + version;
    }

    /** Twenty digits, so that names sort as their numbers do. */
    public static String padded(long number) {
        String digits = Long.toString(number);
        return "0".repeat(20 - digits.length()) + digits;
    }
}
