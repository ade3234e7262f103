package io.weir.server.routing;

import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.util.Set;

/** Makes and changes topics on a client's behalf, within what the configuration allows. */
public final class TopicCreator {
    private final Lake lake;
    private final NodeRole role;
    private final Topics topics;
    private final boolean createTopics;
    private final int maxTopics;
    private volatile Set<String> declared;

    public TopicCreator(Lake lake, NodeRole role, boolean createTopics, Set<String> declared, int maxTopics) {
        this.declared = declared;
        this.lake = lake;
        this.role = role;
        this.topics = lake.topics();
        this.createTopics = createTopics;
        this.maxTopics = maxTopics;
    }

    /** From now on, a declared topic that the lake lacks is one that was removed. */
    public void declarationsStored() {
        declared = Set.of();
    }

    /** Stores a change to a topic, which is made if it is new. */
    public synchronized TopicDefinition define(String topic, Topics.Change change) throws RefusedException {
        try {
            // An agent outlives jobs, so it knows the lake by no one job's record.
            if (role == NodeRole.AGENT && !lake.runs().exist()) {
                throw new IOException(
                        "no job has run on the lake " + lake.store().uri() + ", or it has vanished");
            }
            if (!exists(topic)) {
                checkRoom(topic);
            }
            return topics.define(topic, change);
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, FailureText.of(e));
        } catch (IOException e) {
            throw new RefusedException(
                    RefusedException.Reason.UNAVAILABLE, "cannot define topic " + topic + ": " + FailureText.of(e));
        }
    }

    public boolean createsTopics() {
        return createTopics;
    }

    /** Checks that a client may make one more topic. */
    public void checkRoom(String topic) throws IOException, RefusedException {
        if (!createTopics) {
            throw notFound(topic, ", and create_topics is false");
        }
        if (topics.count() >= maxTopics) {
            throw new RefusedException(
                    RefusedException.Reason.TOO_LARGE,
                    "cannot make topic " + topic + ": the lake has " + maxTopics + ", which is limits.topics");
        }
    }

    /** Checks that a topic exists. If asked to, makes a missing one with the defaults. */
    public void require(String topic, boolean create) throws RefusedException {
        if (exists(topic)) {
            return;
        }
        if (!create) {
            throw notFound(topic, "");
        }
        define(topic, stored -> stored == null ? TopicDefinition.defaults(topic) : stored);
    }

    private boolean exists(String topic) throws RefusedException {
        try {
            boolean stored = topics.latest(topic).isPresent();
            if (!stored && declared.contains(topic)) {
                throw new RefusedException(
                        RefusedException.Reason.UNAVAILABLE,
                        "topic " + topic + " is not yet stored; the job is starting");
            }
            return stored;
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, FailureText.of(e));
        } catch (IOException e) {
            throw RefusedException.of(e);
        }
    }

    private static RefusedException notFound(String topic, String more) {
        return new RefusedException(RefusedException.Reason.NOT_FOUND, "there is no topic " + topic + more);
    }
}
